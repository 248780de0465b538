"""A pane for each agent, on a tmux server that belongs to one run."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from scrimmage.history import Log
from scrimmage.history.append_file import AppendFile
from scrimmage.sandbox.launcher import DirectLauncher
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.text.terminal import printable

PANES_PER_WINDOW = 9
ATTACH_SECONDS = 20.0
_POLL_SECONDS = 0.02
_SETTINGS = """\
set -g default-size 240x72
set -g pane-border-status top
set -g pane-border-format " #{@agent} "
set -g mouse on
"""


class TmuxFailed(Exception):
    pass


class Panes:
    def __init__(
        self, folder: Path, variables: Mapping[str, str], tree: ProcessTree, log: Log, supervisor: Supervisor
    ) -> None:
        """`folder` does not exist yet."""
        self._folder = folder
        self._variables = variables
        self._tree = tree
        self._log = log
        self._supervisor = supervisor
        self._showing_later: asyncio.Task[None] | None = None
        self._socket = self._folder / "s"
        self._files: dict[str, AppendFile] = {}
        self._unshown = asyncio.Queue[tuple[str, Path]]()
        self._shown = 0
        self._server: Process | None = None

    def write(self, agent: str, text: bytes) -> None:
        if agent not in self._files:
            self._folder.mkdir(exist_ok=True)
            path = self._folder / f"{len(self._files)}.txt"
            path.touch()
            self._files[agent] = AppendFile(path, self._supervisor.crash)
            self._unshown.put_nowait((agent, path))
        self._files[agent].write(text)

    async def open(self, run_timeout: float) -> None:
        """Shows the agents that are known by now, and says how to watch. If tmux fails, so does the check `setup`."""
        try:
            await self._start_server()
            await self._invite(min(ATTACH_SECONDS, run_timeout / 3))
        except TmuxFailed as error:
            self._log.fail("setup", f"--tmux cannot show the agents: {error}", failure_type="setup")
            self._supervisor.end("failed")

    async def close(self) -> None:
        if self._showing_later:
            self._showing_later.cancel()
        if self._server:
            await self._tree.stop(self._server)
        for file in self._files.values():
            file.close()

    async def _start_server(self) -> None:
        if not shutil.which("tmux", path=self._variables.get("PATH")):
            raise TmuxFailed("tmux is not on PATH")
        (self._folder / "conf").write_text(_SETTINGS)
        # In the foreground it is a process of the run like any other, so it cannot outlive it.
        self._server = self._tmux("-f", str(self._folder / "conf"), "-D")
        while not self._socket.exists():
            if self._server.exit_code is not None:
                raise TmuxFailed(self._server.tail)
            await asyncio.sleep(_POLL_SECONDS)
        while not self._unshown.empty():
            await self._show(*self._unshown.get_nowait())
        self._showing_later = self._supervisor.start(self._show_later())
        await self._command("select-window", "-t", "team:0")

    async def _invite(self, patience: float) -> None:
        attach = shlex.join(["tmux", "-S", str(self._socket), "attach"])
        over_status = "\r\x1b[K" if os.isatty(2) else ""
        print(f"{over_status}watch the agents with: {attach}", file=sys.stderr, flush=True)
        if os.isatty(2):  # A scripted run would be over before anybody had typed that.
            deadline = self._log.now() + patience
            while self._log.now() < deadline and not await self._command("list-clients"):
                await asyncio.sleep(0.5)

    async def _show_later(self) -> None:
        try:
            while True:
                await self._show(*await self._unshown.get())
        except TmuxFailed as error:
            self._log.warn(f"tmux shows no more panes: {error}")

    async def _show(self, agent: str, path: Path) -> None:
        if self._shown == 0:
            room = ["new-session", "-d", "-s", "team"]
        elif self._shown % PANES_PER_WINDOW == 0:
            room = ["new-window"]
        else:
            room = ["split-window"]
        self._shown += 1
        # A user option is shown as it is, while a title could run commands. A last ";" would end the command.
        name = ["set", "-p", "--", "@agent", printable(agent).replace("#", "＃").rstrip(";")]
        await self._command(*room, "tail", "-n", "+1", "-f", str(path), ";", *name, ";", "select-layout", "tiled")

    async def _command(self, *arguments: str) -> str:
        while True:
            client = self._tmux("-N", *arguments)
            if not await client.wait():
                return client.stdout.tail
            # Its socket appears a moment before it listens.
            if "no server running" not in client.tail or not self._server or self._server.exit_code is not None:
                raise TmuxFailed(client.tail)
            await asyncio.sleep(_POLL_SECONDS)

    def _tmux(self, *arguments: str) -> Process:
        command = ["tmux", "-u", "-S", str(self._socket), *arguments]
        # Outside any sandbox, where the user can attach to it.
        return self._tree.spawn(DirectLauncher(), command, name="tmux", cwd=self._folder, env=self._variables)
