"""What the parts of one run share."""

import shlex
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from scrimmage.exchange.point import Gate, Point
from scrimmage.history import Log, RunFolder
from scrimmage.run.job import Job
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.environment import Command, expand, resolve
from scrimmage.web import Site

if TYPE_CHECKING:
    from scrimmage.models.call import Layer

T = TypeVar("T")


class Stage:
    """Parts find each other only through this, so that each can be read, and left out, alone."""

    tree: ProcessTree
    site: Site
    env: dict[str, str]
    """The team's environment. A part may `export` more, for those that come after."""

    def __init__(self, job: Job, secrets: Mapping[str, str]) -> None:
        self.job, self.scenario = job, job.scenario
        self.supervisor = Supervisor()
        self.log = Log(RunFolder(job.folder), secrets, self.supervisor.crash)
        most_held = 30 + 2 * job.scenario.timeout * job.time_scale if job.search or job.scenario.order else 0
        self.clock = Clock(self.log.now, job.time_scale, most_held)
        self.scratch = Scratch()

        self.drivers: list[Callable[[], Awaitable[None]]] = []
        """They run side by side once every part is attached. The run is complete when all have returned."""
        self.closers: list[Callable[[], Awaitable[None]]] = []
        """Awaited in turn once the drivers have returned, for parts that can only then tell that they are done."""
        self.before_teardown: list[Callable[[], Awaitable[None]]] = []
        """Awaited once the team has stopped, while the services are still up."""
        self.drains: list[Callable[[], None]] = []
        """Each logs what its source has received so far."""
        self.gates: list[Gate] = []
        """Each may hold a model reply or a board call."""
        self.layers: list[Layer] = []
        """Wrap the gateway's answers, the first outermost."""
        self.wrap: Callable[[list[str], dict[str, str], Path], list[str]] = lambda arguments, env, cwd: arguments
        """Turns a command into the one that runs it in isolation."""
        self._provided: dict[type, Any] = {}

    def provide(self, thing: object) -> None:
        """Offers an object to the other parts, under its class."""
        self._provided[type(thing)] = thing

    def find(self, kind: type[T]) -> T | None:
        return self._provided.get(kind)

    def export(self, variables: Mapping[str, str]) -> None:
        """Adds to the team's environment, and fills them in where the scenario's `env` mentions them."""
        self.env |= variables
        resolve(self.scenario.env, self.env)

    def expand(self, value: T) -> T:
        """Fills in `${NAME}` from the environment. Never use it on a shell string."""
        expanded: T = expand(value, self.env)
        return expanded

    def spawn(
        self,
        command: Command,
        *,
        name: str,
        agent: str | None = None,
        cwd: Path | None = None,
        env: Mapping[str, str] = {},
        stdin: bool = False,
        shown: Command | None = None,
    ) -> Process:
        """Starts a command in the workspace, with `env` on top of the team's. Raises OSError if it cannot start."""
        variables, cwd = self.env | dict(env), cwd or self.scratch.workspace
        arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else expand(command, variables)
        shown = shown or command  # Unexpanded: a value may be secret.
        if not isinstance(shown, str):
            shown = shlex.join(shown)
        arguments = self.wrap(arguments, variables, cwd)
        return self.tree.spawn(arguments, name=name, cwd=cwd, env=variables, agent=agent, stdin=stdin, shown=shown)

    def drain(self) -> None:
        """Logs all that the team has written so far, so that it comes before whatever is logged next."""
        self.tree.drain()
        for drain in self.drains:
            drain()

    async def release(self, point: Point) -> None:
        """Returns when a model reply may be sent, or a board call applied."""
        for gate in self.gates:
            await gate(point)
        self.drain()
