"""The team's own program: the scenario's `run`."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from scrimmage.history import Log
from scrimmage.sandbox.launcher import Starter
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.environment import Command
from scrimmage.stack.commands import Commands


class MainProgram:
    """Entering it starts the program. If that cannot start, the check `setup` fails and the run ends."""

    def __init__(
        self,
        command: Command,
        commands: Commands,
        tree: ProcessTree,
        log: Log,
        supervisor: Supervisor,
        *,
        with_stdin: bool,
        tty: bool,
        starter: Starter | None,
    ) -> None:
        """Without stdin, a program that reads it sees its end at once."""
        self._command = command
        self._commands = commands
        self._tree = tree
        self._log = log
        self._supervisor = supervisor
        self._with_stdin = with_stdin
        self._starter = starter
        self._tty = tty
        self._process: Process | None = None
        self.listeners: list[Callable[[Process], None]] = []
        """Each is shown the process before any of its output is read."""

    async def __aenter__(self) -> Self:
        starter = self._starter
        launcher = await starter.choose_launcher() if starter else None
        warm = bool(starter and starter.is_warm)
        try:
            self._process = self._commands.spawn(
                self._command, name="main", stdin=self._with_stdin, tty=self._tty, launcher=launcher, warm=warm
            )
        except OSError as error:
            self._log.fail("setup", f"cannot start {error.filename}: {error.strerror}", failure_type="setup")
            self._supervisor.end("failed")
            return self
        for listen in self.listeners:
            listen(self._process)
        return self

    async def __aexit__(self, *error: object) -> None:
        if self._process and self._process.exit_code is None:
            await self._tree.stop(self._process)

    @property
    def has_exited(self) -> bool:
        return self._process is not None and self._process.exit_code is not None

    async def wait(self) -> None:
        assert self._process
        await self._process.wait()

    async def write(self, raw: bytes) -> bool:
        """Writes to its stdin without holding up the run. Whether it was running until all was written.

        Raises BrokenPipeError if it has closed its stdin.
        """
        process = self._process
        if process and process.exit_code is None and not process.terminal:  # A terminal has its own echo.
            process.echo(raw)
        while raw:
            if process is None or process.stdin is None or process.exit_code is not None:
                return False
            if process.stdin.closed:
                raise BrokenPipeError
            os.set_blocking(process.stdin.fileno(), False)
            try:
                written = os.write(process.stdin.fileno(), raw)
                raw = raw[written:]
            except BlockingIOError:
                await asyncio.sleep(0.005)
        return True

    def close_stdin(self) -> None:
        """A terminal stays open, and is sent Ctrl-D."""
        process = self._process
        if process and process.stdin and not process.stdin.closed:
            with suppress(OSError):
                if process.terminal:
                    process.stdin.write(b"\x04")
                else:
                    process.stdin.close()
