"""Applies the rules to one run's requests, and does not check again what a conversation repeats."""

from itertools import compress, count
from operator import attrgetter, ne

from scrimmage.refusals import window
from scrimmage.refusals.request import ModelRequest
from scrimmage.refusals.rounds import round_start
from scrimmage.refusals.rulebook import Finding, Rulebook, rulebook
from scrimmage.wire.protocols import Protocol, named

_SHORT = 6
"""A conversation of so few turns is checked whole, which is quicker than remembering it."""
_OPENING = 3
"""Turns that tell conversations apart: a system prompt, a user's text and a reply."""
_MOST_REMEMBERED = 1024

_serial = attrgetter("serial")


class Inspector:
    def __init__(self, context_window: int | None = None) -> None:
        self._context_window = context_window
        self._surely_fits = window.least_bytes(context_window)
        self._conversations: dict[tuple[object, ...], list[int]] = {}
        """The serials of the settled turns in each conversation's latest request that had no certain finding."""
        self._tools: set[tuple[object, ...]] = set()

    def findings(self, request: ModelRequest, protocol: Protocol) -> list[Finding]:
        book = rulebook(protocol.NAME)
        if book is None:
            found = []
        elif len(request.turns) <= _SHORT and not request.prompt.sent.tools.json:
            found = book.findings(request)
        else:
            found = self._in_what_is_new(book, request)
        if len(request.body) > self._surely_fits or request.prompt.previous:
            found += self._overflow(request, protocol)
        return found

    def _overflow(self, request: ModelRequest, protocol: Protocol) -> list[Finding]:
        if request.model and request.model.maker == "google":  # It keeps its words over Chat Completions too.
            protocol = named("gemini")
        objection = window.context_window(request, self._context_window, protocol.overflow)
        return [Finding(window.RULE, objection, objection.certain)] if objection else []

    def _in_what_is_new(self, book: Rulebook, request: ModelRequest) -> list[Finding]:
        tools = (request.prompt.model, request.provider, request.prompt.sent.tools.serial)
        conversation = serials = None
        if len(request.turns) > _SHORT:
            serials = list(map(_serial, request.turns))
            conversation = (request.prompt.model, request.provider, request.prompt.store, *serials[:_OPENING])
            request.start = round_start(request.turns, _in_common(self._conversations.get(conversation, []), serials))
        found = book.findings(request, with_tools=tools not in self._tools)
        if found and any(finding.certain for finding in found):
            return found
        if len(self._tools) + len(self._conversations) > _MOST_REMEMBERED:
            self._tools.clear()
            self._conversations.clear()
        self._tools.add(tools)
        if conversation and serials:
            self._conversations[conversation] = serials[: _settled(request)]
        return found


def _settled(request: ModelRequest) -> int:
    """How many turns are sound whatever follows. Responses lets a result come long after its call."""
    for round in request.uneven_rounds:
        if len(round.calls) != len(round.results):
            return min(round.asked_in + round.answered_in)
    return len(request.turns)


def _in_common(one: list[int], other: list[int]) -> int:
    """How far the two lists begin alike."""
    if other[: len(one)] == one:
        return len(one)
    return next(compress(count(), map(ne, one, other)), len(other))
