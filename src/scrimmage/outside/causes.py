"""Tells which tool call, and so which agent, an outside call was made for."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from scrimmage.history import Event, Log
from scrimmage.history.payloads.models import ModelRequested, ToolCalled, ToolReturned

_MOST_REMEMBERED = 256


class Credit(NamedTuple):
    agent: str = ""
    """Empty where it cannot be told."""
    cause: int | None = None
    candidates: list[int] = []


class _Open(NamedTuple):
    """A tool call that a model has asked for, and whose result no request has carried yet."""

    seq: int
    agent: str
    conversation: str | None
    call: ToolCalled


class Causes:
    def __init__(self, log: Log) -> None:
        self._open: list[_Open] = []
        self._conversations: dict[int | None, str | None] = {}
        """Of the latest model requests."""
        log.watch(self._called, needs=ToolCalled.TYPE)
        log.watch(self._returned, needs=ToolReturned.TYPE)
        log.watch(self._requested, needs=ModelRequested.TYPE)

    @property
    def any_open(self) -> bool:
        return bool(self._open)

    def credit(self, values: str, agent: str | None, tool: str | None = None) -> Credit:
        """`values` is what the call says, `agent` is known from its process, and `tool` is an MCP tool's name."""
        candidates = [one for one in self._open if agent in (None, one.agent)]
        if tool:  # Frameworks add the server's name to it.
            candidates = [one for one in candidates if _plain(one.call.tool).endswith(_plain(tool))] or candidates
        if len(candidates) > 1:
            shares = {one.seq: shared_text(one.call.args, values) for one in candidates}
            candidates = [one for one in candidates if shares[one.seq] == max(shares.values())]
        if len(candidates) == 1:
            return Credit(candidates[0].agent, candidates[0].seq)
        agents = {one.agent for one in candidates}
        if len(agents) == 1:
            agent = agents.pop()
        return Credit(agent or "", candidates=[one.seq for one in candidates])

    def _called(self, event: Event) -> None:
        if event.type == ToolCalled.TYPE:
            call = ToolCalled.of(event)
            self._open.append(_Open(event.seq, event.agent or "", self._conversations.get(call.request), call))
            del self._open[:-_MOST_REMEMBERED]

    def _returned(self, event: Event) -> None:
        if event.type == ToolReturned.TYPE:
            result = ToolReturned.of(event)
            self._open = [one for one in self._open if (one.call.id or one.call.tool) != (result.id or result.tool)]

    def _requested(self, event: Event) -> None:
        """A conversation that goes on has done with its calls, even if it drops their results."""
        if event.type != ModelRequested.TYPE:
            return
        conversation = self._conversations[event.seq] = ModelRequested.of(event).conversation
        self._open = [one for one in self._open if (one.agent, one.conversation) != (event.agent, conversation)]
        if len(self._conversations) > _MOST_REMEMBERED:
            del self._conversations[next(iter(self._conversations))]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def shared_text(args: Any, values: str) -> int:
    """How many characters of the arguments are found among the values, as whole words."""
    found = [leaf for leaf in set(_leaves(args)) if leaf in values]
    return sum(len(leaf) for leaf in found if re.search(rf"(?<![^\W_]){re.escape(leaf)}(?![^\W_])", values))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
