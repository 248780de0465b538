"""Programs that stay up for the whole run."""

import re
from typing import Annotated

from scrimmage.history import TextMatcher
from scrimmage.scenario.environment import Command, VariableName
from scrimmage.spec import Context, Duration, Invalid, Problems, Spec
from scrimmage.spec.values import declared

ServiceName = Annotated[str, declared("service")]
WorkspaceName = Annotated[str, declared("workspace")]


def variable_for(name: str) -> str:
    """A service's or workspace's name as it is spelt in a variable: `agent-registry` is AGENT_REGISTRY."""
    return re.sub(r"[^A-Z0-9]", "_", name.upper())


class Ready(Spec, frozen=True):
    """When a service counts as up: once all that is given holds. Bare text is a line of its log."""

    shorthand = "log"

    log: TextMatcher | None = None
    """A line that it prints."""
    port: bool | int | str | None = None
    """A port that takes connections; `true` for its own NAME_PORT."""
    url: str | None = None
    """A URL that answers GET with a status below 400."""
    command: Command | None = None
    """A command that exits with 0."""
    within: Duration = 60
    warn_after: Duration | None = None

    def problems(self, context: Context) -> Problems:
        if not (self.log or self.port or self.url or self.command):
            yield Invalid("this does not say when the service is ready", "add log, port, url or command")
        if isinstance(self.port, str) and not re.fullmatch(r"\$\{\w+\}|[0-9]+", self.port):
            yield Invalid(f'"{self.port}" is not a port', "write true, a number or ${NAME_PORT}", ["port"])


class Service(Spec, frozen=True):
    """A program that stays up for the whole run. NAME_PORT is a free port for it."""

    shorthand = "run"

    run: Command
    ready: Ready | None = None
    stop: Command | None = None
    """Stops it, in place of SIGTERM. With this, `run` may exit with 0 and leave its work in the background."""
    grace: Duration = 15
    """How long it may take to stop before it is killed."""
    env: dict[VariableName, str] = {}
    workspace: WorkspaceName | None = None
    autostart: bool = True
    """With false, only a `start` or `restart` step starts it."""
