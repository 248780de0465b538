"""What a run records only if its scenario names a rule that needs it."""

from scrimmage.history.payload import Payload

ENDINGS = ("model.replied", "model.failed", "http.replied", "http.failed", "mcp.returned", "mcp.failed")
"""After one of these, the team has one thing less to wait for."""


class ObservedBaseline(Payload, frozen=True):
    """What the same run did with no fault, and in order of arrival."""

    TYPE = "observed.baseline"

    content: str


class ObservedPrompts(Payload, frozen=True):
    """The file of `prompts_unchanged`, as it was when the run began."""

    TYPE = "observed.prompts"

    file: str
    folder: str
    """The scenario's, from which `file` is named."""
    content: str | None
    """The content id of its text. None if there is no such file, or it could not be read."""
    error: str | None = None
    update: bool = False
    """The run was made to write the file, so nothing is compared."""


class ObservedWrite(Payload, frozen=True):
    """A file of the workspace has changed since the last exchange began or ended."""

    TYPE = "observed.write"

    path: str
    content: str | None
    """The content id of its text. None for a file that is not text, or is too long."""
    appended: bool = False
    """The file has only grown, and `content` is what was added."""


class ObservedListening(Payload, frozen=True):
    """The run ends with a team that is a server, and that nobody has called."""

    TYPE = "observed.listening"

    ports: list[int]


class ObservedIdle(Payload, frozen=True):
    """The run ends with a team that does nothing, and awaits nothing of Scrimmage's."""

    TYPE = "observed.idle"

    seconds: float
    waits_for: str
    """Of the main thread, such as `a lock`."""
    certain: bool
    """No thread has a timer. Otherwise some wake now and then, and the run has reached its timeout."""
