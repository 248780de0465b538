"""What the parts of one run share."""

import asyncio
import shlex
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from scrimmage.chaos.point import Gate, Point
from scrimmage.errors import InternalError, UsageError
from scrimmage.history import Log, RunFolder
from scrimmage.run.job import Job
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.scratch import Scratch
from scrimmage.scenario.environment import Command, expand, resolve
from scrimmage.web import Site

if TYPE_CHECKING:
    from scrimmage.gateway.call import Layer

T = TypeVar("T")

Ending = Literal["completed", "failed", "timeout", "interrupted", "error"]


class Stage:
    """Parts find each other only through this, so that each can be read, and left out, alone."""

    tree: ProcessTree
    site: Site
    env: dict[str, str]
    """The team's environment. A part may `export` more, for those that come after."""

    def __init__(self, job: Job, secrets: Mapping[str, str]) -> None:
        self.job, self.scenario = job, job.scenario
        self.log = Log(RunFolder(job.folder), secrets, self.crash)
        self.scratch = Scratch()
        self.ending: Ending | None = None
        self.error = ""
        self.misused = False
        """Whether the error is the user's to mend, as a missing program is."""
        self._aborted = asyncio.Event()

        self.drivers: list[Callable[[], Awaitable[None]]] = []
        """They run side by side once every part is attached. The run is complete when all have returned."""
        self.closers: list[Callable[[], Awaitable[None]]] = []
        """Awaited in turn once the drivers have returned, for parts that can only then tell that they are done."""
        self.before_teardown: list[Callable[[], Awaitable[None]]] = []
        """Awaited once the team has stopped, while the services are still up."""
        self.held = 0.0
        """Seconds for which Scrimmage held the team back on purpose. They do not count against the timeout."""
        self.drains: list[Callable[[], None]] = []
        """Each logs what its source has received so far."""
        self.gates: list[Gate] = []
        """Each may hold a model reply or a board call."""
        self.layers: list[Layer] = []
        """Wrap the gateway's answers, the first outermost."""
        self.wrap: Callable[[list[str], dict[str, str], Path], list[str]] = lambda arguments, env, cwd: arguments
        """Turns a command into the one that runs it in isolation."""
        self._provided: dict[type, Any] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self.scope: asyncio.Timeout | None = None
        """Expiring it cuts the run short."""

    def provide(self, thing: object) -> None:
        """Offers an object to the other parts, under its class."""
        self._provided[type(thing)] = thing

    def find(self, kind: type[T]) -> T | None:
        return self._provided.get(kind)

    def scaled(self, seconds: float) -> float:
        return seconds * self.job.time_scale

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        """For Scrimmage's own work before the team starts, which does not count against the timeout."""
        started = self.log.now()
        yield
        self.held += self.log.now() - started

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

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Runs work in the background until the run ends. If it raises, the run ends in error."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def unless_aborted(self, work: Coroutine[Any, Any, object]) -> None:
        """For slow work that a part does as it leaves: an interruption cuts it short, and the run is not judged."""
        task, abort = self.start(work), self.start(self._aborted.wait())
        await asyncio.wait([task, abort], return_when=asyncio.FIRST_COMPLETED)
        if not task.done() and self.ending != "error":
            self.ending = "interrupted"
        task.cancel()
        abort.cancel()

    async def stop_background(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def end(self, ending: Ending) -> None:
        """Ends the run now. The first ending counts. `failed` follows a `log.fail` that says why."""
        if ending in ("interrupted", "error"):
            self._aborted.set()
        if self.ending is None:
            self.ending = ending
            if self.scope:
                self.scope.reschedule(0)

    def crash(self, error: BaseException) -> None:
        """Ends the run because Scrimmage itself failed."""
        if not self.error:
            from traceback import format_exception

            known = isinstance(error, InternalError | UsageError)
            self.misused = isinstance(error, UsageError)
            self.error = str(error) if known else "".join(format_exception(error)).strip()
        self.end("error")
        self.ending = "error"

    def _finished(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.crash(error)
