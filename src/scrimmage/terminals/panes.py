"""A pane for each agent, on a tmux server that belongs to one run."""

import asyncio
import os
import shlex
import shutil
import sys
from pathlib import Path

from scrimmage.history.log import AppendFile
from scrimmage.run.stage import Stage
from scrimmage.sandbox.processes import Process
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
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._folder = stage.scratch.root / "tmux"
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
            self._files[agent] = AppendFile(path, self._stage.supervisor.crash)
            self._unshown.put_nowait((agent, path))
        self._files[agent].write(text)

    async def open(self) -> None:
        """Shows the agents that are known by now, and says how to watch. Raises TmuxFailed."""
        if not shutil.which("tmux", path=self._stage.env.get("PATH")):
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
        self._later = self._stage.supervisor.start(self._show_later())
        await self._command("select-window", "-t", "team:0")
        over_status = "\r\x1b[K" if os.isatty(2) else ""
        attach = shlex.join(["tmux", "-S", str(self._socket), "attach"])
        print(f"{over_status}watch the agents with: {attach}", file=sys.stderr, flush=True)
        if os.isatty(2):  # A scripted run would be over before anybody had typed that.
            deadline = self._stage.log.now() + min(ATTACH_SECONDS, self._stage.scenario.timeout / 3)
            while self._stage.log.now() < deadline and not await self._command("list-clients"):
                await asyncio.sleep(0.5)

    async def close(self) -> None:
        if hasattr(self, "_later"):
            self._later.cancel()
        if self._server:
            await self._stage.tree.stop(self._server)
        for file in self._files.values():
            file.close()

    async def _show_later(self) -> None:
        try:
            while True:
                await self._show(*await self._unshown.get())
        except TmuxFailed as error:
            self._stage.log.warn(f"tmux shows no more panes: {error}")

    async def _show(self, agent: str, path: Path) -> None:
        room = ["split-window"] if self._shown % PANES_PER_WINDOW else ["new-window"]
        room = room if self._shown else ["new-session", "-d", "-s", "team"]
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
        return self._stage.tree.spawn(command, name="tmux", cwd=self._folder, env=self._stage.env)
