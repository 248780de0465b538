"""What `expected` can say."""

import re
from typing import Annotated, Any, Literal

from msgspec import UNSET

from scrimmage.history import EventPattern, TextMatcher
from scrimmage.spec import Context, Count, Duration, Invalid, Parse, Problems, Spec
from scrimmage.spec.values import declared

AgentState = Literal["idle", "busy", "error", "stopped"]


def _permissions(text: str, context: Context) -> str:
    if not re.fullmatch("(0o|0)?[0-7]{3,4}", text):
        raise Invalid(f'"{text}" is not a file mode', "write it in octal, like 644")
    return f"{int(text, 8):03o}"


class Range(Spec, frozen=True):
    """A count between two bounds, both included."""

    min: int = 0
    max: int | None = None

    def problems(self, context: Context) -> Problems:
        if self.max is not None and self.max < self.min:
            yield Invalid(f"no count is at least {self.min} and at most {self.max}", "swap them")

    @classmethod
    def of(cls, count: "int | Range") -> "Range":
        return cls(count, count) if isinstance(count, int) else count

    def __contains__(self, count: int) -> bool:
        return self.min <= count and (self.max is None or count <= self.max)

    def __str__(self) -> str:
        if self.max is None:
            return f"at least {self.min}"
        return str(self.max) if self.min == self.max else f"{self.min} to {self.max}"


class ExpectedFile(Spec, frozen=True):
    """A file or folder. A relative path starts at the workspace."""

    shorthand = "path"

    path: str
    exists: bool = True
    content: TextMatcher | None = None
    permissions: Annotated[str, Parse(_permissions, {"type": ["string", "integer"]})] | None = None
    """In octal, like 644."""
    owner: str | None = None
    """A user's name or number."""
    updated_within: Duration | None = None
    description: str = ""

    def problems(self, context: Context) -> Problems:
        if not self.exists and (self.content or self.permissions or self.owner or self.updated_within):
            yield Invalid("nothing more can be said of a file that does not exist", "remove exists", ["exists"])


class ExpectedQuery(Spec, frozen=True):
    """A read-only query of an SQLite database."""

    shorthand = "query"

    query: str
    path: str | None = None
    """May be left out if the workspace and HOME hold only one database."""
    expected: Any = UNSET
    """A value, a row as a map, or a list of rows; for `count`, a number."""
    comparison: Literal["exact", "contains", "count", "exists"] | None = None
    """`exact` unless said; `exists` where nothing is `expected`."""
    extra_columns: Literal["fail", "warn"] = "fail"
    """What `exact` makes of a column that a row in `expected` does not name."""
    description: str = ""

    def problems(self, context: Context) -> Problems:
        if self.expected is UNSET and self.comparison not in (None, "exists"):
            yield Invalid(f"{self.comparison} has nothing to compare with", "add expected", ["comparison"])
        elif self.comparison == "count" and type(self.row_count) is not int:
            yield Invalid("count compares the number of rows", "write a whole number", ["expected"])

    @property
    def row_count(self) -> Any:
        return self.expected.get("count") if isinstance(self.expected, dict) else self.expected


class ExpectedProcess(Spec, frozen=True):
    """Processes of this run. No other on the machine is looked at."""

    shorthand = "name"

    name: str
    """A program, words of its command line (without folders), or a service."""
    running: bool = True
    count: int | Range | None = None
    pidfile: str | None = None
    """Only the process whose id is in this file counts."""
    description: str = ""

    def problems(self, context: Context) -> Problems:
        if not self.running and self.count not in (None, 0):
            yield Invalid("a process that is not running has no count", "remove one of them", ["count"])

    @property
    def wanted(self) -> Range:
        if self.count is not None:
            return Range.of(self.count)
        return Range(min=1) if self.running else Range.of(0)


class ExpectedAgents(Spec, frozen=True):
    """The team as its events leave it."""

    active_count: int | Range | None = None
    """Agents that are idle or busy."""
    completed_tasks: int | Range | None = None
    failed_tasks: int | Range | None = None
    states: dict[str, AgentState] = {}


class State(Spec, frozen=True):
    """How things stand when the team is done, before services stop and `teardown` runs."""

    files: list[ExpectedFile] = []
    database: list[ExpectedQuery] = []
    processes: list[ExpectedProcess] = []
    agents: ExpectedAgents | None = None


class Limits(Spec, frozen=True):
    """What all of the run's processes may use together. Past `warn` the test passes with a warning."""

    duration_max_ms: float | None = None
    duration_warn_ms: float | None = None
    memory_max_mb: float | None = None
    memory_warn_mb: float | None = None
    memory_growth_max_mb: float | None = None
    """From the middle of the run to its end, which shows a leak and leaves out the warm-up."""
    memory_growth_warn_mb: float | None = None
    cpu_max_percent: float | None = None
    """In the busiest second. One core is 100."""
    cpu_warn_percent: float | None = None


class ExpectedEvent(EventPattern, frozen=True):
    """Events that fit a pattern: at least one, unless `count` is given."""

    count: int | Range | None = None
    order: int | None = None
    """The first such event comes after the first of every entry with a lower number."""
    payload: TextMatcher | None = None
    """Only events whose data, as JSON, matches."""
    description: str = ""


class Verification(Spec, frozen=True):
    """How the last review of every task came out."""

    required_approvals: Count | None = None
    """From different agents. One for each of `approvers` unless said, and at least one."""
    approvers: list[str] = []
    """Whose approvals count: agents, globs or model families."""
    result: Literal["PASS", "FAIL"] = "PASS"


class Expected(Spec, frozen=True):
    """What must be true when the run ends."""

    exit_code: int | Literal["any"] | None = None
    """Of `run`; 0 unless said."""
    stdout: TextMatcher | None = None
    stderr: TextMatcher | None = None
    logs: dict[Annotated[str, declared("service")], TextMatcher] = {}
    """What each service printed, on stdout and stderr."""
    state: State | None = None
    metrics: Limits | None = None
    events: list[ExpectedEvent] = []
    verification: Verification | None = None
    violates: list[Annotated[str, declared("check")]] = []
    """The test passes only if exactly these checks fail."""
