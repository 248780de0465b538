"""How the board says no, and how it writes down what happened."""

from collections.abc import Collection
from typing import Literal

from scrimmage.history import Log
from scrimmage.history.payload import Payload
from scrimmage.history.payloads.team import ActionForbidden, ActionRefused
from scrimmage.spec import nearest

Kind = Literal["invalid", "role", "unknown", "conflict"]

REFUSED = "Refused by the board:"
"""Starts the text of a refusal, so that it can be told from a result whatever a client wraps round it."""


class Refused(Exception):
    """A call that changed nothing."""

    def __init__(self, reason: str, kind: Kind = "conflict", task: str | None = None, recorded: bool = False) -> None:
        super().__init__(f"{REFUSED} {reason}")
        self.reason = reason
        self.kind = kind
        self.task = task
        self.recorded = recorded


def no_such(noun: str, name: str, known: Collection[str]) -> Refused:
    hint = f"; {nearest(name, known)}" if len(known) <= 50 else ""
    return Refused(f'no {noun} is called "{name}"{hint}', "unknown")


class Referee:
    def __init__(self, log: Log, enforce: bool) -> None:
        self._log = log
        self._enforce = enforce
        self.call = ("", "")
        """The agent and the tool of the call that is being applied."""

    def record(self, payload: Payload, agent: str | None, task: str | None = None) -> None:
        self._log.write(payload, source="board", agent=agent, task=task)

    def forbid(self, reason: str, task: str | None = None, kind: Kind = "conflict") -> None:
        """Refuses something that could be done but should not be. Without `enforce` it is only recorded."""
        if self._enforce:
            raise Refused(reason, kind, task)
        agent, tool = self.call
        self.record(ActionForbidden(tool, reason, kind), agent, task)

    def refused(self, agent: str, tool: str, refusal: Refused) -> None:
        if not refusal.recorded:
            self.record(ActionRefused(tool, refusal.reason, refusal.kind), agent, refusal.task)
