"""How one run's program starts: as a fork of a warm parent, by itself while its imports are noted, or plainly."""

import asyncio
import hashlib
import sys
from collections import ChainMap
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import msgspec
import psutil
from msgspec.structs import replace

from scrimmage.history import Event, Log
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.isolation import Isolation
from scrimmage.sandbox.launcher import Stdio
from scrimmage.sandbox.pseudo_terminal import TERMINAL_VARIABLES
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.services import variable_for
from scrimmage.warm.launch import START, Cold, Launch, read_launch
from scrimmage.warm.lessons import Difference, Import, Lesson, read_notes
from scrimmage.warm.marks import Marks
from scrimmage.warm.parent import Parent, Stale
from scrimmage.warm.parents import Parents
from scrimmage.warm.probe import probe, with_stand_in

_COUNTERS = ("SCRIMMAGE_SEED", "SCRIMMAGE_REPEAT", "SCRIMMAGE_ATTEMPT")
_LEAST_PATIENCE = 120
"""Seconds for a parent's imports. They are watched and may be made several times, so they outlast a whole cold run."""


class WarmStart:
    """A `Starter`, and the `Launcher` that it chooses."""

    def __init__(self, scenario: Scenario, parents: Parents, wanted: bool) -> None:
        """Even a run that is not `wanted` warm must not take the parents for its own processes."""
        self._scenario = scenario
        self._parents = parents
        self._is_wanted = wanted
        self._parent: Parent | None = None
        self._launch: Launch | None = None
        self._exit: ProcessExited | None = None
        self.is_void = False
        """Whether the run went otherwise than a cold one would have, and must be made again."""
        self.warnings: list[str] = []

    @property
    def was_used(self) -> bool:
        """Whether the program started in any other way than the plain one."""
        return self._launch is not None

    @property
    def is_warm(self) -> bool:
        return self._parent is not None

    def is_kept_open_by(self, process: psutil.Process) -> bool:
        return self._parents.includes(process)

    @asynccontextmanager
    async def prepared(
        self,
        scratch: Scratch,
        urls: list[str],
        variables: dict[str, str],
        isolation: Isolation,
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
        on_terminal: bool,
    ) -> AsyncIterator[None]:
        """Around the whole run, and entered before `isolation` is. `urls` hold the run's ports and secrets."""
        self._scratch = scratch
        self._variables = ChainMap(variables, TERMINAL_VARIABLES) if on_terminal else variables
        self._on_terminal = on_terminal
        self._isolation = isolation
        self._supervisor = supervisor
        self._marks = Marks.of(scratch, urls)
        self._notes = scratch.root / "warm-notes"
        if self._is_wanted:
            with clock.stopped():
                async with supervisor.until_ended():
                    await self._find_parent(clock)
        with ExitStack() as self._opened:
            if self._is_wanted:
                self._opened.callback(log.watch(self._on_event, needs=ProcessExited.TYPE))
            yield
        if self.was_used and not self.is_void:
            self._learn()
        self.warnings = [log.secrets.redact_text(warning) for warning in self.warnings]

    async def choose_launcher(self) -> "WarmStart | None":
        if not self._is_wanted:
            return None
        assert self._scenario.run
        try:
            arguments = with_stand_in(self._scenario.run, self._variables)
            launcher = self._isolation.launcher
            probed = await probe(launcher, arguments, self._scratch.workspace, self._variables, self._opened)
            launch = replace(read_launch(probed.words, probed.cwd, probed.env), on_terminal=self._on_terminal)
            self._refuse_copies(launch)
            if self._parent:
                self._parent.check(launch, self._marks)
        except (Cold, OSError, UnicodeError) as reason:
            self._go_cold(reason, for_good=True)
            return None
        self._launch = launch
        self._namespaces = probed.namespaces
        return self

    def launch(self, arguments: Sequence[str], cwd: Path, env: Mapping[str, str], stdio: Stdio) -> int:
        launch = self._launch
        assert launch
        if self._parent is None:
            order = {
                "part": "learning",
                "launch": msgspec.to_builtins(replace(launch, env={})),
                "notes": str(self._notes),
            }
            arguments = [*launch.interpreter, START, ascii(order)]
            return self._isolation.launcher.launch(arguments, Path(launch.cwd), launch.env, stdio)
        try:
            return self._parent.fork(launch, self._marks, self._notes, stdio, self._namespaces)
        except Cold as reason:
            self._go_cold(reason, for_good=True)
        except Stale:
            self._parents.drop(self._key)
            self._go_cold("a package has changed on disk, or the process that had imported them has ended")
        self.is_void = True
        raise OSError(0, "the warm start failed", launch.words[0])

    @property
    def _key(self) -> str:
        """Tests that agree in these start the same program in the same way."""
        scenario = self._scenario
        what = [scenario.run, scenario.scenario_dir, scenario.workspace, scenario.env, scenario.pass_env]
        how = [scenario.isolation, scenario.models.mode == "direct", scenario.watched, sorted(self._names)]
        return hashlib.sha256(repr([what, how, self._on_terminal]).encode()).hexdigest()

    async def _find_parent(self, clock: Clock) -> None:
        self._names = list(self._variables)
        try:
            if sys.platform != "linux":
                raise Cold("warm starts need Linux")
            if not self._scenario.run:
                raise Cold("only the program in `run` can start warm, and there is none")
            lesson = self._parents.lessons.get(self._key)
        except (Cold, OSError) as reason:
            return self._go_cold(reason)
        if isinstance(lesson, str):
            return self._go_cold(lesson)
        if lesson is None or not lesson.is_final:
            return None
        try:
            async with asyncio.timeout(clock.scaled(max(self._scenario.timeout, _LEAST_PATIENCE))):
                self._parent = self._parents.ready(self._key, lesson) or await self._start_parent(lesson)
        except TimeoutError:
            return self._go_cold("importing the team's packages ahead of the run did not end", for_good=True)
        except (Cold, OSError) as reason:
            return self._go_cold(reason, for_good=True)
        self.warnings += self._parent.lesson.warnings()
        self._isolation.open_to(self._parent.processes[-1].pid)
        return None

    async def _start_parent(self, lesson: Lesson) -> Parent:
        folder = self._scenario.folder
        ports = [f"{variable_for(name)}_PORT" for name in self._scenario.services]
        tokens = [name for name in self._variables if name.startswith("SCRIMMAGE_TOKEN")]
        return await self._parents.start(
            self._key,
            lesson,
            self._scratch,
            self._marks,
            confine=self._isolation.confinement,
            own={str(folder), str(folder.resolve())},
            per_run=[*_COUNTERS, *tokens, *(name for name in ports if name not in self._scenario.env)],
        )

    def _refuse_copies(self, launch: Launch) -> None:
        root = self._scratch.root
        if Path(launch.interpreter[0]).is_relative_to(root):
            raise Cold("its Python is in the workspace, which is copied for each run; keep the environment outside")
        if Path(launch.cwd).is_relative_to(root) and not Path(launch.cwd).is_relative_to(self._scratch.workspace):
            raise Cold("`run` leaves the main workspace for another folder of the run")
        msgspec.json.encode(launch)  # A lesson cannot hold bytes that are no text.

    def _go_cold(self, reason: object, for_good: bool = False) -> None:
        self._is_wanted = False
        self._parent = None
        self.warnings = [f"warm: started cold, since {reason}"]
        if for_good:
            self._parents.drop(self._key)
            self._parents.lessons.put(self._key, str(reason))

    def _on_event(self, event: Event) -> None:
        if event.type == ProcessExited.TYPE and event.data["name"] == "main":
            self._exit = ProcessExited.of(event)
            if self.is_warm and self._notes.exists():  # Its steps would wait for it in vain.
                self._supervisor.end("failed")

    def _learn(self) -> None:
        assert self._launch
        lessons = self._parents.lessons
        notes = read_notes(self._notes)
        known = lessons.get(self._key)
        with suppress(msgspec.ValidationError, UnicodeError):
            if self._parent and notes:
                self.is_void = True
                lesson = self._parent.lesson.after(msgspec.convert(notes[0], Difference))
                self.warnings = lesson.warnings()
                if known is self._parent.lesson:  # Or else another worker has just learned as much.
                    lessons.put(self._key, lesson)
            elif not self._parent and (known is None or (isinstance(known, Lesson) and not known.is_final)):
                has_failed = self._exit is None or (self._exit.exit_code != 0 and not self._exit.stopped)
                imports = msgspec.convert([note for note in notes if isinstance(note, dict)], list[Import])
                lists = (note for note in notes if isinstance(note, list))
                schemas = msgspec.convert(next(lists, []), list[tuple[str, str]])
                lesson = Lesson(self._launch, self._marks, imports, schemas, is_final=bool(known) or not has_failed)
                if known and len(known.imports) > len(imports):
                    lesson = replace(known, is_final=True)
                lessons.put(self._key, lesson)
