"""The parts of a tri-agent case that a scenario spells otherwise. The rest is the same in both."""

import os
from typing import Any, Literal

from msgspec import UNSET

from scrimmage.scenario.environment import VariableName
from scrimmage.spec import Context, Count, Duration, Invalid, Problems, Spec


class ServiceAction(Spec, frozen=True):
    name: str
    action: Literal["start", "stop", "restart"] = "start"
    wait_for: str | None = None


class File(Spec, frozen=True):
    path: str
    content: str = ""
    source: str | None = None
    encoding: str = "utf-8"


class State(Spec, frozen=True):
    database: str | None = None
    files: list[File] = []


class Mock(Spec, frozen=True):
    target: str
    response: Any
    method: str = ""
    delay_ms: float = 0
    description: str = ""


class Setup(Spec, frozen=True):
    fixtures: list[str] = []
    environment: dict[VariableName, str] = {}
    mocks: list[dict[str, Any]] = []
    """Each is read by itself, since one that is no `Mock` only gets a warning."""
    state: State = State()
    services: list[ServiceAction] = []
    commands: list[str] = []


class Command(Spec, frozen=True):
    shorthand = "name"

    name: str
    args: list[str] = []
    stdin: str | None = None
    env: dict[VariableName, str] = {}
    timeout: Duration | None = None

    @property
    def is_script(self) -> bool:
        return os.path.basename(self.name) in ("sh", "bash", "zsh") and "-c" in self.args

    @property
    def is_for_a_shell(self) -> bool:
        """Whether a shell reads its variables, as against Scrimmage."""
        return self.is_script or (" " in self.name and not self.args)


class Api(Spec, frozen=True):
    endpoint: str
    method: Literal["get", "post", "put", "delete", "patch"] = "get"
    headers: dict[str, str] = {}
    query: dict[str, str] = {}
    body: Any = UNSET


class Agents(Spec, frozen=True):
    required: list[str] = []
    concurrent: Count = 9
    distribution: dict[str, int] = {}


class Input(Spec, frozen=True):
    type: Literal["command", "task", "event", "api", "file"]
    command: Command | None = None
    task: dict[str, Any] | None = None
    event: dict[str, Any] | None = None
    api: Api | None = None
    file: File | None = None
    agents: Agents | None = None

    def problems(self, context: Context) -> Problems:
        if getattr(self, self.type) is None:
            yield Invalid(f"this input has no {self.type}", f"add {self.type}", ["type"])


class Teardown(Spec, frozen=True):
    commands: list[str] = []
    cleanup_files: list[str] = []
    services: list[ServiceAction] = []
    restore_state: bool = True
    always: bool = True


class Timeouts(Spec, frozen=True):
    shorthand = "execution"

    setup: Duration = 30
    execution: Duration = 300
    teardown: Duration = 30


class Case(Spec, frozen=True):
    input: Input
    setup: Setup = Setup()
    teardown: Teardown = Teardown()
    timeout: Timeouts = Timeouts()

    @property
    def setup_limit(self) -> float:
        """Each command has its own limit. Files and services have no key, so they get the longer of the two."""
        return len(self.setup.commands) * self.timeout.setup + max(self.timeout.setup, self.timeout.execution)


class Freshness(Spec, frozen=True):
    shorthand = "max_age_seconds"

    max_age_seconds: Duration
    description: str = ""
