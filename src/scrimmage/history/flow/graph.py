"""Requests, joined by the replies in them. A reply carries all that was in its request, so its own signs suffice."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cache
from zlib import crc32

from msgspec import Struct

from scrimmage.history.flow.places import STDOUT, Place, end_of
from scrimmage.history.flow.signs import Signs
from scrimmage.history.history import History, view
from scrimmage.history.marks import unmarked
from scrimmage.history.messages import messages_of, opening_of, reply_of, system_of, texts_of, words_of
from scrimmage.history.views import model_calls
from scrimmage.history.writes import outside_writes, substance_of, written_files
from scrimmage.text import volatile

_VOLATILE = volatile.any_of(volatile.PATH, volatile.UUID, volatile.hex_id(8), volatile.ISO_DATE, volatile.TIME_OF_DAY)
_SYSTEM_START = 60


class Talk(Struct, frozen=True):
    """A conversation, by what it has in common with the same one in another run."""

    role: str
    """Its agent. For one with no name of its own, the start of the system prompt follows on a second line."""
    opening: int
    """A checksum of its first user text."""
    unmarked: int
    """The same without marks, which tell of what came before."""

    @property
    def agent(self) -> str:
        return self.role.partition("\n")[0]


class Node(Struct, frozen=True):
    """A request, or anything else that work can get to."""

    place: Place
    sources: list[int]
    """The nodes whose replies are in it."""
    talk: int | None = None
    """Only for a request."""


class Flow(Struct, frozen=True):
    talks: list[Talk] = []
    nodes: list[Node] = []
    """The requests come first, as `model_calls` has them."""
    vague: frozenset[int] = frozenset()
    """The talks whose words were found somewhere, and could as well have been another's."""

    def nodes_of(self, talk: int) -> list[int]:
        return [number for number, node in enumerate(self.nodes) if node.talk == talk]

    def talk_of(self, request: int) -> int:
        talk = self.nodes[request].talk
        assert talk is not None
        return talk

    def reached(self, starts: Iterable[int], avoiding: Container[int] = ()) -> list[int]:
        """The nodes that the replies at `starts` got to, in order, and not by way of those in `avoiding`."""
        carriers = set(starts)
        found = []
        for number, node in enumerate(self.nodes):
            if number not in avoiding and not carriers.isdisjoint(node.sources):
                carriers.add(number)
                found.append(number)
        return found

    def places(self, nodes: Iterable[int]) -> list[Place]:
        return list(dict.fromkeys(self.nodes[number].place for number in nodes))


@view
def flow(history: History) -> Flow:
    tracer = _Tracer(history)
    nodes = [*tracer.requests(), *tracer.ends()]
    return Flow(tracer.talks, nodes, frozenset(tracer.vague))


class _Tracer:
    def __init__(self, history: History) -> None:
        self._history = history
        self._calls = model_calls(history)
        self.talks: list[Talk] = []
        self.vague: set[int] = set()
        self._talk_of = list(self._sort_into_talks())
        self._signs = Signs()
        self._sayers: dict[str, list[int]] = defaultdict(list)
        """The requests to which each text was the reply."""
        self._callers: dict[str, int] = {}
        """The request whose reply made each tool call, by the call's id."""
        self._listen()
        self._found_in = cache(self._signs.found_in)

    def requests(self) -> Iterator[Node]:
        for number, call in enumerate(self._calls):
            talk = self._talk_of[number]
            sources = set(self._sources(texts_of(self._history, call), call.event.seq, talk))
            for message in messages_of(self._history, call):
                ids = [message.get("call_id"), *(one.get("id") for one in message.get("calls", ()))]
                sources.update(self._callers[id] for id in ids if self._callers.get(id, number) < number)
            yield Node(Place("agent", self.talks[talk].role), sorted(sources), talk)

    def ends(self) -> Iterator[Node]:
        history = self._history
        last = end_of(history)
        for number, call in enumerate(self._calls):
            for one in reply_of(history, call).get("calls", ()):
                yield Node(Place("tool", one["name"]), [number])
        for write in outside_writes(history):
            place = Place("outside", write.event.get("host") or write.event.get("tool"))
            yield Node(place, self._sources([substance_of(history, write)], write.event.seq))
        for path, text in written_files(history).items():
            yield Node(Place("file", path), self._sources([text], last))
        yield Node(STDOUT, self._sources([history.output()], last))

    def _sort_into_talks(self) -> Iterator[int]:
        numbers: dict[tuple[str, str | None], int] = {}
        for call in self._calls:
            role = call.event.agent or "main"
            if role == "main":
                system = system_of(self._history, call)
                role += "\n" + re.sub(r"\d+", "", unmarked(_VOLATILE.sub("", system)))[:_SYSTEM_START]
            key = role, call.request.conversation
            if key not in numbers:
                numbers[key] = len(self.talks)
                opening = _VOLATILE.sub("", opening_of(self._history, call))
                self.talks.append(Talk(role, _checksum(opening), _checksum(unmarked(opening))))
            yield numbers[key]

    def _listen(self) -> None:
        moments = [(call.event.seq, number) for number, call in enumerate(self._calls)]
        moments += [(call.answer.seq, number) for number, call in enumerate(self._calls) if call.answer and call.reply]
        for seq, number in sorted(moments):
            call = self._calls[number]
            if seq == call.event.seq:
                for text in texts_of(self._history, call):
                    self._signs.asked(text)
                continue
            reply = reply_of(self._history, call)
            self._signs.said(words_of(reply))
            self._sayers[words_of(reply)].append(number)
            self._callers |= {one["id"]: number for one in reply.get("calls", ()) if one.get("id")}

    def _sources(self, texts: list[str], before: int, talk: int | None = None) -> list[int]:
        sources = set()
        for said in {said for text in texts for said in self._found_in(text)}:
            sayers = self._sayers[said]
            own = [number for number in sayers if self._talk_of[number] == talk]
            earlier = self._answered(own, before) or self._answered(sayers, before)
            talks = {self._talk_of[number] for number in sayers}
            if len(talks) > 1 and earlier and earlier[0] not in own:
                self.vague |= talks
            sources.update(earlier)
        return sorted(sources)

    def _answered(self, numbers: list[int], before: int) -> list[int]:
        return [number for number in numbers if (answer := self._calls[number].answer) and answer.seq < before]


def _checksum(text: str) -> int:
    return crc32(" ".join(re.findall(r"\w+", text)).encode(errors="replace"))
