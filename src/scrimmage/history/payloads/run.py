"""The run itself, its processes, and what Scrimmage noticed while it went on."""

from typing import Any

from msgspec import UNSET, UnsetType

from scrimmage.history.payload import Payload


class RunStarted(Payload, frozen=True):
    """An import, and a run that only holds flags, store just a few of these."""

    TYPE = "run.started"

    format: int
    version: str | None = None
    test_id: str | None = None
    name: str | None = None
    mode: str | None = None
    seed: int | None = None
    repeat: int | None = None
    attempt: int | None = None
    started_at: str | None = None
    timeout: float | None = None
    time_scale: float | None = None
    exploring: bool | None = None
    scripted: bool | None = None
    requests_checked: bool | None = None
    """The gateway held model requests to their providers' rules. It did not in the first release."""
    watched: list[str] | None = None
    """Of `http` and `mcp`, the channels whose calls the run could see."""
    visible: list[str] | None = None
    """The types that `events`, the board, a snapshot step or a built-in agent could write. `*` is any name."""
    renamed: list[str] | None = None
    """The team's names that `rename` takes away."""
    faults: list[dict[str, Any]] | None = None
    agents: dict[str, dict[str, str]] | None = None
    roles: dict[str, Any] | None = None
    pid: int | None = None


class RunFinished(Payload, frozen=True):
    TYPE = "run.finished"

    reason: str | None
    used: list[str] | None = None
    """The keys of the script's replies and mappings that met something. None where the run did not keep track."""
    error: str | None = None
    choices: list[dict[str, Any]] = []
    timeout_from: float | None = None
    """When the timeout began to count, if the setup had a limit of its own."""


class ProcessStarted(Payload, frozen=True):
    TYPE = "process.started"

    name: str
    pid: int
    command: str
    warm: bool = False
    """Whether it is a fork of a process that had imported its packages."""
    terminal: bool = False
    """Whether its stdout and stderr are pseudo-terminals."""
    tty: bool = False
    """Whether its stdin is one too."""


class ProcessExited(Payload, frozen=True):
    TYPE = "process.exited"

    name: str
    pid: int
    exit_code: int | None
    stopped: bool
    """Whether Scrimmage ended it."""


class ProcessLeaked(Payload, frozen=True):
    TYPE = "process.leaked"

    pid: int
    command: str


class ObservedFailure(Payload, frozen=True):
    """A check failed while the run went on. The fields are those of `Failure`."""

    TYPE = "observed.failure"

    check: str
    message: str
    events: list[int]
    failure_type: str | UnsetType = UNSET
    expected: Any = UNSET
    actual: Any = UNSET
    log_file: str | UnsetType = UNSET

    @property
    def details(self) -> dict[str, Any]:
        """The optional fields that are set, as a `Verdict` holds them."""
        return {name: value for name, value in self.to_data().items() if name not in ("check", "message", "events")}


class ObservedWarning(Payload, frozen=True):
    TYPE = "observed.warning"

    message: str
    unmet: bool = False
    """Whether it says that a part of the scenario met nothing."""
    key: str = ""
    """That part's key, by which another case of the same file may vouch for it."""
    turned_away: bool = False
    """Whether it says that the gateway refused a request without reading it as a model's."""


class ObservedSecret(Payload, frozen=True):
    TYPE = "observed.secret"

    name: str
    where: str


class ObservedTruncated(Payload, frozen=True):
    """A process printed more than is kept."""

    TYPE = "observed.truncated"

    name: str
    stream: str


class ObservedUsage(Payload, frozen=True):
    """Of all the run's processes together."""

    TYPE = "observed.usage"

    duration_ms: int
    memory_mb: float
    memory_growth_mb: float
    cpu_percent: float
