"""How the board says no, and how it writes down what happened."""

from collections.abc import Collection
from typing import Any, Literal, Protocol

from scrimmage.history import Event
from scrimmage.spec import nearest

Kind = Literal["invalid", "role", "unknown", "conflict"]

REFUSED = "Refused by the board:"
"""Starts the text of a refusal, so that it can be told from a result whatever a client wraps round it."""


class Refused(Exception):
    """A call that changed nothing."""

    def __init__(self, reason: str, kind: Kind = "conflict", task: str | None = None, recorded: bool = False) -> None:
        super().__init__(f"{REFUSED} {reason}")
        self.reason, self.kind, self.task, self.recorded = reason, kind, task, recorded


def no_such(noun: str, name: str, known: Collection[str]) -> Refused:
    hint = f"; {nearest(name, known)}" if len(known) <= 50 else ""
    return Refused(f'no {noun} is called "{name}"{hint}', "unknown")


class Append(Protocol):
    """`Log.add`."""

    def __call__(
        self, type: str, data: dict[str, Any], *, source: str, agent: str | None, task: str | None
    ) -> Event: ...


class Referee:
    def __init__(self, append: Append, enforce: bool) -> None:
        self._append, self._enforce = append, enforce
        self.call = ("", "")
        """The agent and the tool of the call that is being applied."""

    def record(self, type: str, agent: str | None, task: str | None = None, /, **data: Any) -> Event:
        given = {key: value for key, value in data.items() if value is not None}
        return self._append(type, given, source="board", agent=agent, task=task)

    def forbid(self, reason: str, task: str | None = None, kind: Kind = "conflict") -> None:
        """Refuses something that could be done but should not be. Without `enforce` it is only recorded."""
        refusal = Refused(reason, kind, task)
        if self._enforce:
            raise refusal
        self.report("action.forbidden", *self.call, refusal)

    def report(self, type: str, agent: str, tool: str, refusal: Refused) -> None:
        if not refusal.recorded:
            self.record(type, agent, refusal.task, action=tool, reason=refusal.reason, kind=refusal.kind)
