"""What every backend that runs a program has in common."""

import asyncio
import os
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from scrimmage.coding_agents.home import Home, SetupError
from scrimmage.history import Event
from scrimmage.history.payloads.models import ModelFailed
from scrimmage.models.variables import readdressed
from scrimmage.roster.backends.interface import AgentDied, Backend, Seat, StartFailed
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.environment import Command, expand

MISCONFIGURED = (401, 403, 404)
"""From a model that has never answered, these mean a wrong key or a wrong name."""
_KILLED = (128 + signal.SIGKILL, 128 + signal.SIGTERM)


class ModelWatch:
    """What the gateway sees of one agent while this is entered."""

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self.asked = False
        self.misconfigured = False

    def __enter__(self) -> Self:
        self._unwatch = self._seat.log.watch(self._see)
        return self

    def __exit__(self, *error: object) -> None:
        self._unwatch()

    def _see(self, event: Event) -> None:
        if event.agent == self._seat.name and event.type.startswith("model."):
            self.asked = True
            self.misconfigured = event.type == ModelFailed.TYPE and ModelFailed.of(event).status in MISCONFIGURED


class ProcessBackend(Backend):
    takes: tuple[str, ...] = ()
    """Which of `args`, `settings`, `plugins` and `mcp_servers` mean something to it."""

    def __init__(self, seat: Seat) -> None:
        super().__init__()
        self.seat = seat
        self.home = Home(seat.home)
        self.process: Process | None = None
        self.answered = False
        """Whether any turn has succeeded."""
        self.stopping = False

    async def stop(self) -> None:
        self.stopping = True
        if self.process and self.process.exit_code is None:
            await self.seat.stop(self.process)

    def make_home(self) -> None:
        """Makes the agent's HOME, with the files of the user's own that it is to have."""
        seat = self.seat
        for key in ("args", "settings", "plugins", "mcp_servers"):
            if getattr(seat.agent, key) and key not in self.takes:
                raise self.cannot_start(f"the {seat.agent.backend} backend takes no {key}")
        seat.home.mkdir(0o700, parents=True, exist_ok=True)
        for name in seat.agent.home:
            path = Path(name.removeprefix("~/"))
            if path.is_absolute() or ".." in path.parts or not path.parts:
                raise self.cannot_start(f"home lists {name}, which is not a path inside your home folder")
            try:
                self.home.copy(Path.home() / path, path)
            except SetupError as error:
                raise self.cannot_start(str(error)) from None

    def variables(self, own: Mapping[str, str] = {}) -> dict[str, str]:
        """The agent's whole environment. The scenario has the last word."""
        seat = self.seat
        env = dict(seat.env)
        if seat.model_url:
            env |= readdressed(env, seat.model_url)
        env |= own
        env |= {"SCRIMMAGE_AGENT": seat.name, "SCRIMMAGE_BOARD": seat.board_url, "SCRIMMAGE_TOKEN": seat.token}
        env["HOME"] = str(seat.home)
        for name, value in seat.agent.env.items():
            env[name] = expand(value, env)
        return env

    def spawn(self, command: Command, env: Mapping[str, str]) -> Process:
        name = self.seat.name
        try:
            self.process = self.seat.spawn(command, name=name, agent=name, env=env, stdin=True)
        except OSError as error:
            raise self.cannot_start(f"{error.filename}: {error.strerror}") from None
        return self.process

    def cannot_start(self, reason: str) -> StartFailed:
        return StartFailed(f"{self.seat.name} cannot start: {reason}")

    def check_alive(self) -> None:
        """Raises AgentDied if something killed the program."""
        process = self.process
        if process and (process.stopped or process.exit_code in _KILLED) and not self.stopping:
            self.died.set()
        if self.died.is_set():
            raise AgentDied(f"{self.seat.name} died with exit code {process and process.exit_code}")


async def feed(process: Process, text: str, last: bool = False) -> None:
    """Writes to its stdin without holding up the run, even if it is paused or never reads."""
    assert process.stdin
    raw = text.encode(errors="replace")
    process.echo(raw)
    left = memoryview(raw)
    while left and not process.stdin.closed:
        try:
            os.set_blocking(process.stdin.fileno(), False)
            left = left[os.write(process.stdin.fileno(), left) :]
        except BlockingIOError:
            await asyncio.sleep(0.01)
        except BrokenPipeError:
            break
    if last:
        process.stdin.close()
