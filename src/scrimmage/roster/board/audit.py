"""Writes down what happens on the board, and what it refuses."""

from scrimmage.history import Log
from scrimmage.history.payload import Payload
from scrimmage.history.payloads.team import ActionForbidden, ActionRefused
from scrimmage.roster.board.refusals import Kind, Refused


class Audit:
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
