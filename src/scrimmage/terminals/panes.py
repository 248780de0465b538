"""A pane for each terminal and each drawn view, on a tmux server that belongs to one run."""

import asyncio
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from scrimmage.history import Log
from scrimmage.history.append_file import AppendFile
from scrimmage.sandbox.launcher import DirectLauncher
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.pseudo_terminal import Window
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.text.terminal import printable

PANES_PER_WINDOW = 9
ATTACH_SECONDS = 20.0
_POLL_SECONDS = 0.02
_SETTINGS = """\
set -g default-size 240x72
set -g pane-border-status top
set -g pane-border-format " #{@agent}: #{@caption} "
set -g automatic-rename off
set -g mouse on
set -g history-limit 50000
"""
_FOLLOW = 'stty -opost -echo; exec tail -n +1 -f "$0"'
"""The file has been through a terminal already, and what tmux answers to a program's questions is not to show."""


class _Pane(NamedTuple):
    name: str
    caption: str
    window: Window | None
    path: Path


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
        self._added = 0
        self._unshown = asyncio.Queue[_Pane]()
        self._has_session = False
        self._tiled = 0
        self._last_tile = ""
        self._server: Process | None = None

    def add(self, name: str, caption: str, window: Window | None) -> AppendFile:
        """The pane shows what is written to the file, which the caller closes.

        What is drawn for a `window` looks right only at that size, so it has a window to itself. The others are tiled.
        """
        self._folder.mkdir(exist_ok=True)
        path = self._folder / f"{self._added}.txt"
        path.touch()
        self._added += 1
        self._unshown.put_nowait(_Pane(name, caption, window, path))
        return AppendFile(path, self._supervisor.crash)

    async def open(self, run_timeout: float) -> None:
        """Shows the panes that are known by now, and says how to watch. If tmux fails, so does the check `setup`."""
        try:
            await self._start_server()
            await self._invite(min(ATTACH_SECONDS, run_timeout / 3))
        except TmuxFailed as error:
            self._log.fail("setup", f"--tmux cannot show the agents: {error}", failure_type="setup")
            self._supervisor.end("failed")

    async def aclose(self) -> None:
        if self._showing_later:
            self._showing_later.cancel()
        if self._server:
            await self._tree.stop(self._server)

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
            await self._show(self._unshown.get_nowait())
        self._showing_later = self._supervisor.start(self._show_later())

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
                await self._show(await self._unshown.get())
        except TmuxFailed as error:
            self._log.warn(f"tmux shows no more panes: {error}")

    async def _show(self, pane: _Pane) -> None:
        # A user option is shown as it is, while a title could run commands. A last ";" would end the command.
        name = printable(pane.name).replace("#", "＃").rstrip(";")
        place = await self._make_room(pane, name)
        if pane.window:
            height = pane.window.lines + 1  # With its border.
            layout = ["resize-window", "-t", place, "-x", str(pane.window.columns), "-y", str(height)]
        else:
            layout = ["select-layout", "-t", place, "tiled"]
        await self._command(
            *(*layout, ";"),
            *("set", "-p", "-t", place, "--", "@agent", name, ";"),
            *("set", "-p", "-t", place, "@caption", pane.caption, ";"),
            *("respawn-pane", "-k", "-t", place, "/bin/sh", "-c", _FOLLOW, str(pane.path)),
        )

    async def _make_room(self, pane: _Pane, name: str) -> str:
        """The id of a new pane, which shows nothing until it has its size."""
        title = name if pane.window else "overview"
        if not pane.window and self._tiled % PANES_PER_WINDOW:
            room = ["split-window", "-t", self._last_tile]
        elif self._has_session:
            room = ["new-window", "-d", "-n", title]
        else:
            room = ["new-session", "-d", "-s", "team", "-n", title]
        self._has_session = True
        place = await self._command(*room, "-P", "-F", "#{pane_id}", "cat", "-")
        if not pane.window:
            self._tiled += 1
            self._last_tile = place
        return place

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
