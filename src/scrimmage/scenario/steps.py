"""The steps that drive a team and its services."""

import signal
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from msgspec import UNSET

from scrimmage.checks.expected import Expected
from scrimmage.history import EventPattern, TextMatcher
from scrimmage.history.matching import JsonPath
from scrimmage.scenario.environment import Command, VariableName
from scrimmage.scenario.keys import Key
from scrimmage.scenario.services import ServiceName, WorkspaceName
from scrimmage.spec import Context, Count, Duration, Invalid, Parse, Problems, Spec

MAIN = "main"
"""What a wait calls the program in `run`."""
METHODS = ("get", "post", "put", "patch", "delete", "head")
ACTIONS = (
    *("run", "http", "redis", "stdin", "board", "write"),
    *("type", "press", "whenever", "hang_up"),
    *("wait", "expect", "sleep", "repeat"),
    *("signal", "start", "stop", "restart"),
    *("snapshot", "drift", "restore"),
)


def _signal_name(text: str, context: Context) -> str:
    names = {str(number.value): number.name.removeprefix("SIG") for number in signal.Signals}
    name = names.get(text, text.upper().removeprefix("SIG"))
    if name not in names.values():
        raise Invalid(f'no signal is called "{text}"', "write TERM, INT, KILL, HUP, STOP, CONT or another such name")
    return name


SignalName = Annotated[str, Parse(_signal_name, {"type": ["string", "integer"]})]


def _one_of(spec: Spec, keys: Sequence[str], noun: str) -> Problems:
    given = [key for key in keys if getattr(spec, key) is not None]
    if not given:
        yield Invalid(f"{noun} is empty", f"add one of {', '.join(keys)}")
    elif len(given) > 1:
        yield Invalid(f"{noun} has both {given[0]} and {given[1]}", "keep one of them", [given[1]])


class Http(Spec, frozen=True):
    """A request. The method is the key of the URL, and the reply is the body."""

    shorthand = "get"

    get: str | None = None
    post: str | None = None
    put: str | None = None
    patch: str | None = None
    delete: str | None = None
    head: str | None = None
    query: dict[str, str] = {}
    headers: dict[str, str] = {}
    json: Any = UNSET
    body: str | None = None
    status: list[int] = []
    """Any below 400 unless said."""
    headers_as: dict[VariableName, str] = {}
    """Keeps headers of the answer as variables, such as a session's id or its Set-Cookie."""
    open: str | None = None
    """A name under which the request stays open while later steps wait for its output or its end, or hang up."""

    def problems(self, context: Context) -> Problems:
        if self.open in ("", MAIN):
            yield Invalid(f'"{self.open}" cannot name a request', "choose another name, such as chat", ["open"])
        if self.open and self.headers_as:
            yield Invalid("an open request has no headers to keep yet", "remove open or headers_as", ["headers_as"])
        yield from _one_of(self, METHODS, "this request")
        if self.json is not UNSET and self.body is not None:
            yield Invalid("this request has both json and body", "keep one of them", ["body"])
        for method in METHODS:
            url = getattr(self, method)
            if url is not None and not url.lower().startswith(("http://", "https://", "${")):
                yield Invalid(f'"{url}" is not a URL', "start it with http://", [method])


class Redis(Spec, frozen=True):
    """An entry for a stream, or any command. The reply is the server's, as text or JSON."""

    shorthand = "command"

    command: list[str] = []
    stream: str | None = None
    fields: dict[str, Any] = {}
    """A value that is not text is sent as JSON."""
    url: str | None = None
    """That of the first `redis` under `events` unless said, or else the service called redis."""

    def problems(self, context: Context) -> Problems:
        if bool(self.command) == bool(self.stream) or bool(self.stream) != bool(self.fields):
            yield Invalid("a redis step is a command, or a stream with fields", "write [GET, key] or {stream, fields}")


class BoardCall(Spec, frozen=True):
    """One of the board's tools. The reply is its result."""

    shorthand = "call"

    call: str
    args: dict[str, Any] = {}
    agent: str | None = None
    """Who calls it; the user unless said."""


class Write(Spec, frozen=True):
    """A file to write, with the folders that lead to it."""

    path: str
    content: str = ""
    append: bool = False
    encoding: str = "utf-8"
    source: str | None = None
    """A file or folder to copy, in place of `content`. Its path starts at the scenario's folder."""
    restore: bool = False
    """Outside the run's own folders: what was there before is put back when the run ends, however it ends."""

    def problems(self, context: Context) -> Problems:
        if self.source and (self.content or self.append):
            yield Invalid("a source is copied as it is", "remove source, or content and append", ["source"])
        if not is_encoding(self.encoding):
            yield Invalid(f'no encoding is called "{self.encoding}"', "write one such as latin-1", ["encoding"])


def is_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return False
    return True


class Signal(Spec, frozen=True):
    """A signal for a service. After TERM, INT, QUIT or KILL it may exit."""

    service: ServiceName
    send: SignalName = "TERM"


class Drift(Spec, frozen=True):
    """The workspace differs from a snapshot in exactly these files."""

    shorthand = "snapshot"

    snapshot: str
    added: list[str] = []
    modified: list[str] = []
    removed: list[str] = []


class Whenever(Spec, frozen=True):
    """From this step on, an answer to a question of the scenario's `run`, however often that asks it."""

    output: TextMatcher
    """What it has printed since the user last typed, when it waits for input."""
    type: str

    def problems(self, context: Context) -> Problems:
        if self.output.matches(""):
            yield Invalid("this fits a program that has printed nothing", "give words of the question", ["output"])


class Wait(Spec, frozen=True):
    """Waits for an event, for output, for the end of a program or a request, or until a step succeeds."""

    shorthand = "event"

    event: EventPattern | None = None
    """It may have happened already. Each event ends one wait only."""
    count: Count = 1
    until: "Step | None" = None
    output: TextMatcher | None = None
    """What `run` prints, or an open request receives. The named groups of a regex become variables."""
    from_: str | None = None
    """The open request whose `output` is meant."""
    end: str | None = None
    """An open request, or main for the program in `run`."""
    within: Duration = 60
    warn_after: Duration | None = None

    def problems(self, context: Context) -> Problems:
        yield from _one_of(self, ("event", "until", "output", "end"), "this wait")
        if self.from_ is not None and self.output is None:
            yield Invalid("from says whose output is awaited", "add output", ["from"])
        if self.event is None and self.count != 1:
            yield Invalid("count is a number of events", "remove it", ["count"])

    @property
    def source(self) -> str | None:
        """Whose output or end it waits for."""
        return self.end if self.output is None else self.from_ or MAIN


class Repeat(Spec, frozen=True):
    """Steps again and again, until the first of `times`, `each` and `for` runs out. TURN counts from 1."""

    steps: "list[Step]"
    times: Count | None = None
    each: list[str] = []
    """One turn for each, as ITEM."""
    for_: Duration | None = None
    every: Duration = 0
    """The least time from the start of one turn to the next."""
    soak: Duration | None = None
    """With SCRIMMAGE_SOAK=1, the turns are spread over this long."""

    def problems(self, context: Context) -> Problems:
        if not self.steps:
            yield Invalid("there is nothing to repeat", "add a step", ["steps"])
        if not (self.times or self.each or self.for_):
            yield Invalid("this would repeat for ever", "add times, each or for")
        elif self.soak and not (self.times or self.each):
            yield Invalid("soak spreads a known number of turns", "add times or each", ["soak"])


class Step(Spec, frozen=True):
    """One thing that the driver does. Bare text is a shell command."""

    shorthand = "run"

    run: Command | None = None
    """The reply is its stdout."""
    http: Http | None = None
    redis: Redis | None = None
    stdin: str | None = None
    """A line for the scenario's `run`."""
    type: str | None = None
    """A line for the scenario's `run`, once that waits for input. The reply is what it prints until it waits again."""
    press: Key | None = None
    """ctrl-c, ctrl-d, or with `tty` any key."""
    hang_up: str | None = None
    """Cancels an open request."""
    board: BoardCall | None = None
    write: Write | None = None
    expect: Expected | None = None
    """Must hold now."""
    wait: Wait | None = None
    whenever: Whenever | None = None
    sleep: Duration | None = None
    repeat: Repeat | None = None
    signal: Signal | None = None
    start: ServiceName | None = None
    stop: ServiceName | None = None
    restart: ServiceName | None = None
    snapshot: str | None = None
    """Saves the workspace under this name. The reply has each file's checksum."""
    drift: Drift | None = None
    restore: str | None = None

    name: str = ""
    """What a failure calls this step."""
    reply: TextMatcher | None = None
    """The reply must match. The named groups of a regex become variables."""
    as_: VariableName | dict[VariableName, JsonPath] | None = None
    """Keeps the reply as a variable, or parts of it by JSONPath."""
    timeout: Duration | None = None
    """60 s for a request; a command has until the run's timeout."""
    warn_after: Duration | None = None
    workspace: WorkspaceName | None = None
    exit_code: list[int] = []
    """For `run`: 0 unless said."""
    env: dict[VariableName, str] = {}
    """For `run`."""

    def problems(self, context: Context) -> Problems:
        yield from _one_of(self, ACTIONS, "this step")
        for key in ("exit_code", "env"):
            if getattr(self, key) and self.run is None:
                yield Invalid(f"{key} belongs to a command", "move it to a run step", [key])
        if self.run in ("", []):
            yield Invalid("this command is empty", "write one", ["run"])
        if self.has_use_for_a_reply and self.http and self.http.open:
            fix = f"check it at `wait: {{end: {self.http.open}}}`"
            yield Invalid("an open request has no reply yet", fix, ["reply" if self.reply else "as"])
        for key in ("violates", "metrics"):
            if self.expect and getattr(self.expect, key):
                yield Invalid(f"{key} is about the whole run", "move it to expected", ["expect", key])

    @property
    def action(self) -> str:
        return next(action for action in ACTIONS if getattr(self, action) is not None)

    @property
    def has_use_for_a_reply(self) -> bool:
        return bool(self.reply or self.as_)

    @property
    def is_at_the_keyboard(self) -> bool:
        return self.action in ("type", "press", "whenever") or bool(self.wait and self.wait.source == MAIN)

    @property
    def request(self) -> str | None:
        """The open request that it is about, if any."""
        if self.wait:
            return None if self.wait.source == MAIN else self.wait.source
        return self.http.open if self.http else self.hang_up

    @property
    def converses(self) -> bool:
        return self.is_at_the_keyboard or self.request is not None


def all_steps(steps: Sequence[Step]) -> Iterator[Step]:
    """These steps and those inside them."""
    for step in steps:
        yield step
        if step.repeat:
            yield from all_steps(step.repeat.steps)
        if step.wait and step.wait.until:
            yield from all_steps([step.wait.until])
