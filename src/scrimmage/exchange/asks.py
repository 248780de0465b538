"""What a request `asks`: the sentences of its latest user text that tell it from the other requests of its run.

In a tool loop, the call that it follows is one more.
"""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches

from scrimmage.exchange.arrivals import Key, held_arrivals
from scrimmage.exchange.tool_step import AFTER_TOOL
from scrimmage.exchange.wording import steady
from scrimmage.history import History
from scrimmage.history.history import view

Sentences = tuple[str, ...]

_END = re.compile(r"(?<=[.!?:;])\s|(?<=[。！？：；])|[…\n]")
_GAP = " … "
_LONGEST = 80
_PIECE = 60
_ALIKE = 0.8


def sentences(text: str) -> Sentences:
    """Without what differs from run to run."""
    return tuple(piece for sentence in _END.split(text) for piece in _pieces(steady(sentence)))


@view
def stored_sentences(history: History) -> dict[Key, Sentences]:
    return {one.key: said_in(one.texts(history), one.step(history)) for one in held_arrivals(history)}


def said_in(texts: Sequence[str], step: str) -> Sentences:
    """The sentences of an exchange's most telling text, and then its step in a tool loop."""
    said = sentences(texts[0]) if texts else ()
    return (*said, step) if step else said


def names(history: History, among: Collection[str] | None = None) -> dict[Key, str]:
    """What each request of a run asks. `among` limits the sentences that may be used."""
    requests = stored_sentences(history)
    if among is not None:
        requests = {key: tuple(one for one in said if one in among) for key, said in requests.items()}
    texts = {key: tuple(one for one in said if not is_step(one)) for key, said in requests.items()}
    told = tell_apart({(agent, text) for (_, agent, _), text in texts.items()})
    return {
        key: _GAP.join(filter(None, [told[key[1], texts[key]], *filter(is_step, said)]))
        for key, said in requests.items()
        if said
    }


def is_step(sentence: str) -> bool:
    return sentence.startswith(AFTER_TOOL)


def tell_apart(requests: Collection[tuple[str | None, Sentences]]) -> dict[tuple[str | None, Sentences], str]:
    """Names each by the first and the last of its rarest sentences: among its agent's requests, then among all."""
    by_all = Counter(one for _, said in requests for one in set(said))
    holders: dict[tuple[str | None, str], set[int]] = defaultdict(set)
    for place, (agent, said) in enumerate(requests):
        for one in said:
            holders[agent, one].add(place)
    return {(agent, said): _name({one: holders[agent, one] for one in said}, by_all) for agent, said in requests}


def _name(holders: dict[str, set[int]], by_all: Counter[str]) -> str:
    """`holders` has each sentence of a request, with those of the agent's requests that have it."""
    if not holders:
        return ""
    counts = {one: (len(them), by_all[one]) for one, them in holders.items()}
    fewest = min(counts.values())
    rarest = [one for one, count in counts.items() if count == fewest]
    chosen = {rarest[0], rarest[-1]}
    # "Design: step 1" stands between "Design: step 2" and "Code: step 1", and needs both of its halves.
    rivals = holders[rarest[0]] & holders[rarest[-1]]
    narrowest = min(holders, key=lambda one: len(holders[one] & rivals))
    if not rivals <= holders[narrowest]:
        chosen.add(narrowest)
    return _GAP.join(one for one in holders if one in chosen)


def outline(said: Sequence[str]) -> str:
    """The first and the last, since a task may stand before its instructions or after them."""
    return _GAP.join([*said[:1], *said[1:][-1:]])


def says(asks: str | None, said: Sentences) -> bool:
    """Word for word."""
    return asks is not None and all(one in said for one in asks.split(_GAP))


def alike(asks: str | None, said: Sentences) -> bool:
    """But for a value or a word. Anything is like None."""
    return asks is None or likeness(asks, said) > 0


def likeness(asks: str, said: Sentences) -> float:
    """0 unless they are alike."""
    if says(asks, said):
        return 1
    ratios = []
    for one in asks.split(_GAP):
        close = get_close_matches(one, said, n=1, cutoff=_ALIKE)
        ratios.append(SequenceMatcher(None, close[0], one).ratio() if close else 0)
    return min(ratios)


def _pieces(sentence: str) -> Iterator[str]:
    if len(sentence) > _LONGEST:
        yield from textwrap.wrap(sentence, _PIECE, break_on_hyphens=False)[:-1]
        # A short rest would be unlike itself as soon as one more word pushed another into it.
        yield sentence[-_PIECE:].split(" ", 1)[-1]
    elif sentence:
        yield sentence
