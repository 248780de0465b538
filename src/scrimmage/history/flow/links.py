"""Which replies have their words in each request, HTTP write and written file, and in the output, and how surely."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from scrimmage.history.events import Event
from scrimmage.history.flow.chance import Prompts, looks_inserted
from scrimmage.history.flow.places import STDOUT, Place, end_of
from scrimmage.history.flow.quotes import PHRASE, Quote, Replies, Text
from scrimmage.history.history import History, view
from scrimmage.history.messages import messages_of, reply_of, texts_of, words_of
from scrimmage.history.views import ModelCall, model_calls
from scrimmage.history.writes import files_as_left, outside_writes, substance_of

Doubt = Literal["", "repeated", "shared", "old", "prose"]
"""Why words may not be straight from a reply.

- `repeated`: they are from it, but perhaps by way of an agent that repeated them.
- `shared`: another agent said them too.
- `old`: a prompt had them before the reply.
- `prose`: they read as part of the program's own sentence.
"""


class Link(NamedTuple):
    """Words of a reply, found in a later text."""

    reply: int
    """The place of its call in `model_calls`, and so in `stops`."""
    words: str = ""
    doubt: Doubt = ""
    rival: str = ""
    """Another agent that said them."""


class Stop(NamedTuple):
    """A request, the team's output, or a file that it wrote."""

    place: Place
    links: list[Link]
    call: ModelCall | None = None


def _agent_of(event: Event) -> str:
    return event.agent or "main"


@view
def stops(history: History) -> list[Stop]:
    """The requests come first, as `model_calls` has them."""
    return list(_Tracer(history).stops())


class _Tracer:
    def __init__(self, history: History) -> None:
        self._history = history
        self._calls = model_calls(history)
        self._text = cache(Text)
        self._sayers: dict[str, list[int]] = defaultdict(list)
        """The calls to which each text was the reply, in the order of the replies."""
        self._answered = {number: call.answer.seq for number, call in enumerate(self._calls) if call.answer}
        self._callers: dict[str, list[int]] = defaultdict(list)
        for number in sorted(self._answered, key=self._answered.__getitem__):
            reply = reply_of(history, self._calls[number])
            self._sayers[words_of(reply)].append(number)
            for key in () if reply.get("text", "").strip() else _call_keys(reply):
                self._callers[key].append(number)
        self._replies = Replies(self._sayers)
        self._first_sent: dict[tuple[str, bool], int] = {}
        """By each text, and whether it is a system prompt."""
        for call in self._calls:
            for place, text in enumerate(texts_of(history, call)):
                self._first_sent.setdefault((text, place == 0), call.event.seq)
        self._systems = self._prompts(system=True)
        self._messages = self._prompts(system=False)
        self._quotes = cache(self._find_quotes)
        self._links = cache(self._find_links)

    def _prompts(self, system: bool) -> Prompts:
        return Prompts((self._text(text), seq) for (text, kind), seq in self._first_sent.items() if kind == system)

    def stops(self) -> Iterator[Stop]:
        history = self._history
        for call in self._calls:
            links = self._in(texts_of(history, call), call.event.seq)
            # A reply that only calls a tool, as a hand-off does, may have no words. It is known by the call's id.
            for message in messages_of(history, call):
                for key in _call_keys(message):
                    links += map(Link, self._before(self._callers.get(key, []), call.event.seq)[-1:])
            yield Stop(Place("agent", _agent_of(call.event)), links, call)
        for write in outside_writes(history):
            if host := write.event.get("host"):
                yield Stop(Place("outside", host), self._in(["", substance_of(history, write)], write.event.seq))
        end = end_of(history)
        yield Stop(STDOUT, self._in(["", history.output()], end))
        for path, text in files_as_left(history).items():
            yield Stop(Place("file", path), self._in(["", text], end))

    def _in(self, texts: list[str], before: int) -> list[Link]:
        """The first text is a system prompt."""
        links: dict[Link, None] = {}
        for place, text in enumerate(texts):
            _, moments = self._quotes(text)
            if known := bisect_left(moments, before):
                links |= dict.fromkeys(self._links(text, place == 0, moments[known - 1] + 1))
        return [link for link in links if link.doubt != "old" or self._is_latest(link.reply, before)]

    def _is_latest(self, reply: int, before: int) -> bool:
        """An agent may well repeat its task on the way to its answer. That leaves no doubt about a lost answer."""
        agent = self._calls[reply].event.agent
        later = (number for number in range(reply + 1, len(self._calls)) if self._calls[number].event.agent == agent)
        return self._answered.get(next(later, -1), before) >= before

    def _find_quotes(self, text: str) -> tuple[list[Quote], list[int]]:
        """From left to right with the longest first, and the moments at which their replies were given."""
        quotes = sorted(self._replies.quoted_in(self._text(text)), key=lambda one: (one.span.start, -one.span.stop))
        replies = {quote.reply for quote in quotes}
        return quotes, sorted(self._answered[number] for reply in replies for number in self._sayers[reply])

    def _find_links(self, text: str, system: bool, before: int) -> list[Link]:
        """Words that lie within a longer quote belong to that one."""
        by_span: dict[range, list[Quote]] = {}
        end = 0
        for quote in self._quotes(text)[0]:
            if self._before(self._sayers[quote.reply], before) and (quote.span.stop > end or quote.span in by_span):
                by_span.setdefault(quote.span, []).append(quote)
                end = quote.span.stop
        return [link for quotes in by_span.values() for link in self._credit(text, system, quotes, before)]

    def _credit(self, raw: str, system: bool, quotes: list[Quote], before: int) -> Iterator[Link]:
        """The quotes are of the same words."""
        text = self._text(raw)
        sayers = {number: quote for quote in quotes for number in self._before(self._sayers[quote.reply], before)}
        first = min(sayers, key=self._answered.__getitem__)
        span = sayers[first].span
        words = " ".join(text.words[span.start : span.stop])
        doubt = self._doubt(raw, system, sayers[first], self._answered[first])
        agents = {number: _agent_of(self._calls[number].event) for number in sayers}
        others = [number for number in sayers if agents[number] != agents[first]]
        is_repeated = not doubt and all(self._was_told(other, words) for other in others)
        for number, quote in sayers.items():
            if not doubt and not others:
                yield Link(number, words)
            elif is_repeated and number not in others:
                yield Link(number, words, "repeated", agents[others[0]])
            elif self._is_all_there_is(quote, doubt):
                rival = agents[first] if number in others or not others else agents[others[0]]
                yield Link(number, words, doubt or "shared", rival)

    def _doubt(self, raw: str, system: bool, quote: Quote, said_at: int) -> Doubt:
        text = self._text(raw)
        if self._first_sent.get((raw, system), said_at) < said_at:
            return "old"
        doubt: Doubt = "old"
        for core in quote.cores:
            words = tuple(text.words[core.start : core.stop])
            if self._messages.first_with(words) < said_at:
                continue
            # A system prompt often lists the answers to choose from, and the one that was chosen may be passed on.
            was_suggested = self._systems.first_with(words) < said_at
            if was_suggested and (system or len(core) >= PHRASE or text.marks(core.start, core.stop)):
                continue
            is_scrap = self._replies.texts[quote.reply].is_long and len(core) <= PHRASE + 1
            if looks_inserted(text, quote, core, wary=system or was_suggested or is_scrap):
                return ""
            doubt = "prose"
        return doubt

    def _is_all_there_is(self, quote: Quote, doubt: Doubt) -> bool:
        """Whether doubtful words could be the reply's work. Not if they are a formula, and the rest is missing."""
        reply = self._replies.texts[quote.reply]
        if doubt == "old":
            return all(
                self._is_old(reply, part, self._answered[self._sayers[quote.reply][0]]) for part in reply.parts()
            )
        return not reply.is_long or len(quote.span) > len(reply.words) / 2

    def _is_old(self, text: Text, part: range, said_at: int) -> bool:
        words = tuple(text.words[part.start : part.stop])
        return min(self._messages.first_with(words), self._systems.first_with(words)) < said_at

    def _was_told(self, number: int, words: str) -> bool:
        texts = texts_of(self._history, self._calls[number])
        return any(f" {words} " in f" {' '.join(self._text(text).words)} " for text in texts)

    def _before(self, numbers: list[int], before: int) -> list[int]:
        return numbers[: bisect_left(numbers, before, key=self._answered.__getitem__)]


def _call_keys(message: dict[str, list[dict[str, str]]]) -> list[str]:
    return [
        f"{call['id']} {call.get('name')} {call.get('args')}" for call in message.get("calls", ()) if call.get("id")
    ]
