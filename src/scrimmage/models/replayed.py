"""Answers from a cassette. It has no way to reach a provider."""

import re
from collections import Counter, defaultdict
from difflib import unified_diff
from functools import cache, lru_cache
from itertools import islice

from scrimmage.history import Log
from scrimmage.models.call import Call, Outcome, Source, Unanswerable
from scrimmage.models.cassette import Cassette, Exchange, Places, Question, question_of, rewritten
from scrimmage.models.extras import is_embedding
from scrimmage.web import Request, Response
from scrimmage.wire.model import Refusal, Reply
from scrimmage.wire.protocols import understand

SAME_CONVERSATION = 0.5
"""The share of words that two opening texts must have in common."""
MAX_DRIFTS = 10

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_VOLATILE = re.compile(
    rf"""\d{{4}}[-/]\d\d?[-/]\d\d?(?:[T\ ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?  # dates and times
    | \b\d\d?/\d\d?/\d{{4}} | \b\d\d?:\d\d:\d\d[\d.]*
    | \b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,?\ )?(?:{_MONTH}\ \d\d?,?|\d\d?\ {_MONTH})\ \d{{4}}
    | \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b | \b(?=[a-f]*\d)[0-9a-f]{{12,}}\b  # ids
    | (?<=Wall\ time:\ )[\d.]+ | (?<=Chunk\ ID:\ )\w+ | (?<=PGID:\ )\d+  # what coding agents add to a shell's output
    | (?<![\w-])[\w-]*scrimmage-run-\d+-[0-9a-f]{{8}}  # the run's folder, as a slug
    """,
    re.VERBOSE,
)


class Replayed(Source):
    def __init__(self, log: Log, cassette: Cassette, places: Places) -> None:
        self._log, self._cassette, self._places = log, cassette, places
        self._by_step: dict[tuple[str, str, int], list[int]] = defaultdict(list)
        for place, exchange in enumerate(cassette.exchanges):
            self._by_step[exchange.request.agent, exchange.request.lane, exchange.request.step].append(place)
        self._served: dict[int, Question] = {}
        """Each exchange that was used, with the request that it answered."""
        self._drifts: set[str] = set()
        self._embedded: set[str] = set()

    async def answer(self, call: Call) -> Outcome:
        asked, system = question_of(call, self._places)
        place = self._choose(asked, system)
        if place is None:
            raise Unanswerable(self._miss(call, asked), "cassette")
        if place not in self._served:
            self._served[place] = asked
            call.settled = lambda whole: None if whole else self._forget(place)
        exchange = self._cassette.exchanges[place]
        self._report_drift(call, exchange.request, asked, system)
        return self._outcome(call, exchange)

    async def beside(self, provider: str, request: Request) -> Response | None:
        if not is_embedding(request):
            return None
        body = self._places.hide(request.body.decode(errors="replace"))
        asked = _steady(body)
        for embedding in self._cassette.embeddings:
            if _steady(embedding.request) == asked:
                self._embedded.add(asked)
                return Response(200, embedding.response.encode(), {"content-type": "application/json"})
        shown = self._log.secrets.redact_text(body)[:200]
        raise Unanswerable(f"the cassette has no embedding for {shown}; record it again", "cassette")

    def unplayed(self) -> list[Question]:
        return [
            exchange.request for place, exchange in enumerate(self._cassette.exchanges) if place not in self._served
        ]

    def unplayed_embeddings(self) -> int:
        return len({_steady(embedding.request) for embedding in self._cassette.embeddings} - self._embedded)

    def _forget(self, place: int) -> None:
        self._served.pop(place, None)

    def _choose(self, asked: Question, system: list[str]) -> int | None:
        """The likeliest recording of this step. One that was served answers again only the same request."""
        ranked = []
        # Agents that no `match` names are all `main`, and only their system prompts tell them apart.
        kinship = cache(lambda key: _likeness(self._cassette.systems.get(key, []), system))
        for place in self._by_step.get((asked.agent, asked.lane, asked.step), ()):
            recorded, served = self._cassette.exchanges[place].request, self._served.get(place)
            opening = _likeness(recorded.opening, asked.opening)
            if opening >= SAME_CONVERSATION and (served is None or _gist(served) == _gist(asked)):
                likeness = opening, _likeness(recorded.carried, asked.carried), _likeness(recorded.news, asked.news)
                exact = (
                    (recorded.opening, recorded.news) == (asked.opening, asked.news),
                    recorded.system == asked.system,
                )
                ranked.append((likeness, kinship(recorded.system), exact, served is None, place if served else -place))
        return abs(max(ranked)[-1]) if ranked else None

    def _outcome(self, call: Call, exchange: Exchange) -> Outcome:
        meaning, wire = exchange.error or exchange.reply or Reply(), exchange.wire
        if wire and (wire.protocol, wire.stream) == (call.protocol.NAME, call.prompt.stream):
            body = "\n".join(wire.lines).encode()
            if _is_unedited(meaning, understand(call.protocol, wire.status, body)):
                return Outcome(Response(wire.status, body, wire.headers), meaning)
        if isinstance(meaning, Refusal):
            return call.refuse(meaning)
        return call.answer(rewritten(meaning, self._places.show))

    def _report_drift(self, call: Call, recorded: Question, asked: Question, system: list[str]) -> None:
        then = self._shown(recorded, self._cassette.systems.get(recorded.system, []))
        now = self._shown(asked, system)
        if then != now and len(self._drifts) < MAX_DRIFTS and (diff := _diff(then, now)) not in self._drifts:
            self._drifts.add(diff)
            self._log.warn(f"{call.agent}'s request {call.number} has drifted from the cassette:\n{diff}")

    def _miss(self, call: Call, asked: Question) -> str:
        own = [exchange.request for exchange in self._cassette.exchanges if exchange.request.agent == asked.agent]
        message = (
            f"the cassette has no reply to {call.agent}'s request {call.number} (step {asked.step}); record it again"
        )
        if not own:
            agents = sorted({exchange.request.agent for exchange in self._cassette.exchanges})
            return f"{message}\n  it holds only {', '.join(agents) or 'nothing'}"
        nearest = max(own, key=lambda other: (_likeness(other.opening, asked.opening), -abs(other.step - asked.step)))
        diff = _diff(self._shown(nearest, []), self._shown(asked, []))
        return f"{message}\n  the nearest recording is of step {nearest.step}:\n{diff}"

    def _shown(self, question: Question, system: list[str]) -> list[str]:
        """What counts as drift. The carried turn does not, since it came from the cassette."""
        lines = [f"model: {question.model}", *(f"tool: {name}" for name in question.tools), *system]
        lines += [*question.opening, *question.news]
        return [_steady(self._log.secrets.redact_text(line)) for line in lines]


def _is_unedited(stored: Reply | Refusal, on_wire: Reply | Refusal | None) -> bool:
    if isinstance(stored, Reply) and isinstance(on_wire, Reply):
        return (stored.text, stored.calls, stored.thinking) == (on_wire.text, on_wire.calls, on_wire.thinking)
    return isinstance(stored, Refusal) and isinstance(on_wire, Refusal) and stored.status == on_wire.status


@lru_cache(maxsize=4096)
def _steady(text: str) -> str:
    """Text without what differs between two identical runs."""
    return _VOLATILE.sub("…", text)


def _gist(question: Question) -> list[str]:
    return [_steady(line) for line in (*question.opening, *question.carried, *question.news)]


def _likeness(recorded: list[str], asked: list[str]) -> float:
    """The share of words in common, from 0 to 1."""
    if recorded == asked:
        return 1
    then, now = (Counter(word for line in lines for word in _steady(line).split()) for lines in (recorded, asked))
    return 2 * (then & now).total() / total if (total := then.total() + now.total()) else 1


def _diff(then: list[str], now: list[str]) -> str:
    changes = (line for line in islice(unified_diff(then, now, n=0, lineterm=""), 2, None) if line[0] != "@")
    return "\n".join(f"  {line[0]} {line[1:301]}" for line in islice(changes, 20))
