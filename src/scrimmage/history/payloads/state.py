"""The look at files, databases and processes by which a `state` is judged.

`error` says why the look failed. `content` is the content id of `{"text": ...}` or `{"rows": ...}`, where that is too
long for the event.
"""

from typing import Any

from scrimmage.history.payload import Payload


class ObservedState(Payload, frozen=True):
    """The moment of the look."""

    TYPE = "observed.state"


class ObservedFile(Payload, frozen=True):
    TYPE = "observed.file"

    path: str
    exists: bool | None = None
    hint: str | None = None
    nearest: str | None = None
    """For a file that does not exist: the name in its folder that `hint` suggests."""
    permissions: str | None = None
    uid: int | None = None
    owner: str | None = None
    age: float | None = None
    text: str | None = None
    whole: bool | None = None
    """Whether `text` is all of the file."""
    unset: bool = False
    """Whether the path names a variable that is not set."""
    error: str | None = None
    content: str | None = None


class ObservedQuery(Payload, frozen=True):
    TYPE = "observed.query"

    path: str | None
    query: str
    rows: list[dict[str, Any]] | None = None
    count: int | None = None
    """How many rows there were, which may be more than are kept."""
    error: str | None = None
    content: str | None = None


class ObservedProcesses(Payload, frozen=True):
    TYPE = "observed.processes"

    name: str
    pidfile: str | None
    pids: list[int] | None = None
    others: list[str] | None = None
    """Some of the processes that there were, if none had the name."""
    error: str | None = None
