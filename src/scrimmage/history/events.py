"""One thing that happened. docs/reference/events.md lists the types and their data."""

from typing import Any

from msgspec import Struct

FORMAT = 1

_RESERVED = {"run.started", "run.finished", "fault.injected", "verify.passed", "verify.failed"}
_RESERVED |= {"process.started", "process.exited", "process.leaked"}


class Event(Struct, frozen=True, gc=False):  # Events hold only JSON, so they form no cycles.
    seq: int
    """The place in the history, from 1."""
    t: float
    """Seconds since the run started."""
    type: str
    source: str = "run"
    agent: str | None = None
    task: str | None = None
    data: dict[str, Any] = {}

    def get(self, field: str) -> Any:
        """`agent`, `task`, or a dotted path into `data`; None when it is absent."""
        if field in ("agent", "task"):
            return getattr(self, field)
        if field in self.data:
            return self.data[field]
        value: Any = self.data
        for key in field.removeprefix("data.").split("."):
            if not isinstance(value, dict):
                return None
            value = value.get(key)
        return value


def is_reserved(type: str) -> bool:
    """Whether only Scrimmage may write this type. Verdicts rest on these, so a team must not forge them."""
    return type in _RESERVED or type.startswith("observed.")
