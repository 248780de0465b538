"""A coding agent's CLI: started for each turn, resumed by its session's id, and judged by what it prints."""

import asyncio
import os
import shlex
import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from scrimmage.roster.backends.interface import Seat, TurnFailed
from scrimmage.roster.backends.process import ModelWatch, ProcessBackend, feed, parse_line
from scrimmage.roster.backends.settings import Settings, merged
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.environment import expand
from scrimmage.text.decoding import decode_text
from scrimmage.text.terminal import plain


class Note(NamedTuple):
    """What a line of a CLI's output means."""

    kind: Literal["session", "said", "called", "warning", "failed", "finished"]
    text: str = ""
    args: Any = None


class Headless(ProcessBackend):
    takes = ("args", "settings", "plugins", "mcp_servers")

    program: ClassVar[str]
    package: ClassVar[str]
    """Its name on npm."""
    tested: ClassVar[str]
    """The version that the test suite runs."""
    quiet: ClassVar[dict[str, str]] = {}
    """The variables that turn off its telemetry and updates, where its files do not."""

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.env: dict[str, str] = {}
        self._session: str | None = None
        self._warned: set[str] = set()

    @abstractmethod
    def configure(self) -> None:
        """Writes its files into HOME."""

    @abstractmethod
    def arguments(self, session: str | None, extra: list[str]) -> list[str]:
        """For one turn, with the prompt on stdin. `extra` are the user's."""

    @staticmethod
    @abstractmethod
    def read(event: dict[str, Any]) -> Iterator[Note]: ...

    def cause(self, line: str) -> str | None:
        """Why it is failing, if this line of its stderr says so better than its last lines would."""
        if self.seat.agent.args and line.startswith(("Usage:", "Options:")):
            return f"it does not take the args {shlex.join(self.seat.agent.args)}"
        return None

    async def start(self) -> None:
        self.make_home()
        self.env = self.variables(self.quiet)
        run = self.seat.agent.run or [self.program]
        if isinstance(run, str):
            run = [run]
        program, *rest = expand(run, self.env)
        self._command = [self._find(program), *rest]
        self.configure()

    def _find(self, program: str) -> str:
        if os.sep in program:
            found = shutil.which(self.seat.inputs / program)
            where = "an executable file"
        else:
            found = shutil.which(program, path=self.env.get("PATH"))
            where = "on PATH"
        if not found:
            raise self.cannot_start(f"{program} is not {where}; npm install {self.package}@{self.tested} provides it")
        return os.path.abspath(found)

    async def turn(self, prompt: str) -> str:
        self.check_alive()
        turn = _Turn(self.read, self.cause)
        process = self.spawn([*self._command, *self.arguments(self._session, self.seat.agent.args)], self.env)
        process.stdout.listeners.append(turn.hear_stdout)
        process.stderr.listeners.append(turn.hear_stderr)
        with ModelWatch(self.seat) as model:
            await self._run(process, prompt, lambda: model.asked if self.seat.model_url else bool(turn.session))
        for warning in turn.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self.seat.log.warn(f"{self.seat.name}: {warning}")
        self.check_alive()
        succeeded = turn.finished and not turn.error and process.exit_code == 0
        if succeeded or turn.worked:  # Before that, a session may have an id and yet not be stored.
            self._session = turn.session or self._session
            self.answered = True
        if succeeded:
            return turn.said
        cause = turn.cause or turn.error or plain(process.stderr.tail).strip()
        reason = f"{self.program} exited with code {process.exit_code}: {cause or 'it did not finish its turn'}"
        if not self.answered and (model.misconfigured or not model.asked):
            raise self.cannot_start(reason)
        raise TurnFailed(f"{self.seat.name}: {reason}")

    async def _run(self, process: Process, prompt: str, started: Callable[[], bool]) -> None:
        async def converse() -> None:
            await feed(process, prompt, last=True)
            await process.wait()

        conversation = asyncio.create_task(converse())
        try:
            await asyncio.wait([conversation], timeout=self.seat.startup_seconds)
            if not (conversation.done() or self.answered or started()):
                await self.stop()
                waited = f"{self.program} asked no model anything within {self.seat.startup_seconds:g} s"
                raise self.cannot_start(f"{waited}\n{process.stderr.tail}".strip())
            await conversation
        finally:
            conversation.cancel()

    def settings(self, ours: Settings, path: str = "", parse: Callable[[str], Any] = str) -> Settings:
        """The user's own file at `path`, if `home` brought it, then ours, then the scenario's."""
        own = {}
        file = self.seat.home / path
        if path and file.is_file():
            try:
                own = dict(parse(decode_text(file.read_bytes())))
            except (ValueError, TypeError) as error:
                raise self.cannot_start(f"~/{path} cannot be read: {error}") from None
        return merged(own, ours, expand(self.seat.agent.settings, self.env))

    @property
    def server_seconds(self) -> float:
        """For an MCP server to start: short of the agent's own limit, so that the error names the server."""
        return self.seat.startup_seconds * 0.75

    def plugins(self) -> list[Path]:
        return [(self.seat.inputs / plugin).resolve() for plugin in self.seat.agent.plugins]


class _Turn:
    """What the CLI has said of one turn. These programs can fail and still exit 0."""

    def __init__(self, read: Callable[[dict[str, Any]], Iterator[Note]], cause_in: Callable[[str], str | None]) -> None:
        self._read = read
        self._cause_in = cause_in
        self.session = ""
        self.said = ""
        """Its text since its last tool call."""
        self.error = ""
        self.cause: str | None = None
        """The first reason for failing that its stderr gave."""
        self.warnings: list[str] = []
        self.worked = False
        self.finished = False

    def hear_stderr(self, line: str) -> None:
        self.cause = self.cause or self._cause_in(line)

    def hear_stdout(self, line: str) -> None:
        for note in self._read(parse_line(line) or {}):
            match note.kind:
                case "session":
                    self.session = note.text
                case "said":
                    self.said += note.text
                    self.worked = True
                case "called":
                    self.said = ""
                    self.worked = True
                case "warning":
                    self.warnings.append(note.text)
                case "failed":
                    self.error = self.error or note.text or "it reported an error"
                case "finished":
                    self.finished = True
