"""Lets the agents on the board make workspaces and work in them. Each tool's docstring is what a model reads of it."""

import asyncio
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from scrimmage.history import Log
from scrimmage.history.payloads.stack import WorkspaceCreated, WorkspaceDestroyed
from scrimmage.outside.variables import as_agent
from scrimmage.roster.board import Board, Refused, Tool
from scrimmage.roster.board.refusals import no_such
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.listing import File, list_folder, write_out
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.sandbox.threads import in_thread
from scrimmage.scenario.agents import is_plain_name
from scrimmage.stack.commands import Commands
from scrimmage.stack.snapshot_tools import or_refused
from scrimmage.stack.snapshots import Snapshots
from scrimmage.stack.workspaces import Workspaces

MAIN = "main"
MAX_WORKSPACES = 200
"""At one time. An agent in a loop must not be able to fill the disk."""
MAX_OUTPUT_CHARACTERS = 100_000


class WorkspaceTools(Struct, kw_only=True):
    board: Board
    workspaces: Workspaces
    parent: Path
    """Holds the workspaces that agents create."""
    snapshots: Snapshots
    commands: Commands
    tree: ProcessTree
    variables: Mapping[str, str]
    log: Log
    clock: Clock
    _started: dict[str, list[Process]] = {}
    """For each workspace that an agent created, the commands that run in it, or have left something running."""

    def offer(self) -> None:
        """Before any process starts, since the sandbox can hide only a folder that is there."""
        self.parent.mkdir(parents=True)
        functions: list[Callable[..., Any]] = [
            self.create_workspace,
            self.list_workspaces,
            self.run_in_workspace,
            self.destroy_workspace,
        ]
        for function in functions:
            self.board.add_tool(Tool.of(function))

    def create_workspace(self, agent: str, name: str, copy_of: str | None = None) -> Any:
        """Make a workspace of its own: empty, or a copy of another. The team's shared one is called main."""
        return or_refused(self._create(agent, name, copy_of))

    def list_workspaces(self, agent: str) -> Any:
        """The workspaces beside the main one, each with its path, its number of files and their size in bytes."""
        return or_refused(self._list())

    def run_in_workspace(self, agent: str, name: str, command: str, timeout: float = 120) -> Any:
        """Run a shell command in a workspace, to read, write or test its files. timeout is in seconds."""
        return or_refused(self._run(agent, name, command, timeout))

    def destroy_workspace(self, agent: str, name: str) -> Any:
        """Stop what runs in a workspace that create_workspace made, and delete its files and snapshots."""
        return or_refused(self._destroy(agent, name))

    async def _create(self, agent: str, name: str, copy_of: str | None) -> dict[str, Any]:
        async with self.snapshots.one_at_a_time:
            if not is_plain_name(name):
                raise Refused("a name has up to 64 letters, digits, dots, dashes and underscores", "invalid")
            if name in (MAIN, *self.workspaces.names):
                raise Refused(f'there is a workspace called "{name}" already')
            if len(self._started) >= MAX_WORKSPACES:
                raise Refused(f"there are {MAX_WORKSPACES} workspaces, which is the most; destroy one first")
            source = None
            if copy_of == MAIN and MAIN not in self.workspaces.names:
                source = self.workspaces.folder()
            elif copy_of:
                source = self._folder(copy_of)
            folder = self.parent / name
            await in_thread(_make, folder, source)
            self.workspaces.add(name, folder)
            self._started[name] = []
            self.log.write(WorkspaceCreated(name, copy_of), agent=agent)
        return {"name": name, "path": str(folder)}

    async def _list(self) -> dict[str, Any]:
        async with self.snapshots.one_at_a_time:
            folders = {name: self._folder(name) for name in self.workspaces.names}
            return {"workspaces": [await in_thread(_described, *named) for named in folders.items()]}

    async def _run(self, agent: str, name: str, command: str, timeout: float) -> dict[str, Any]:
        folder = self._folder(name)
        if not timeout > 0:
            raise Refused("timeout is a number of seconds above 0", "invalid")
        env = self._variables_of(agent) | {"WORKSPACE": str(folder)}
        process = self.commands.spawn(command, name=f"workspace:{name}", cwd=folder, env=env, heard=False)
        started = self._started.get(name, [])
        started.append(process)
        outputs = {"stdout": _Printed(), "stderr": _Printed()}
        process.stdout.listeners.append(outputs["stdout"].add)
        process.stderr.listeners.append(outputs["stderr"].add)
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), self.clock.scaled(timeout))
        finally:
            timed_out = process.exit_code is None
            if timed_out:
                await self.tree.stop(process)
        if not self.tree.family(process.pid):
            started.remove(process)
        printed = {stream: output.text for stream, output in outputs.items()}
        return {"exit_code": process.exit_code, **printed, "timed_out": timed_out}

    async def _destroy(self, agent: str, name: str) -> dict[str, Any]:
        async with self.snapshots.one_at_a_time:
            if name in (MAIN, *self.workspaces.names) and name not in self._started:
                raise Refused(f"{name} is the scenario's own; only one that create_workspace made can be destroyed")
            folder = self._folder(name)
            self.workspaces.remove(name)  # First, so that nothing more starts in it.
            await asyncio.gather(*map(self.tree.stop, self._started.pop(name)))
            await self.snapshots.forget(name)
            if not await in_thread(remove_folder, folder):
                self.log.warn(f"the files of the workspace {name} could not all be removed")
            self.log.write(WorkspaceDestroyed(name), agent=agent)
        return {"destroyed": name}

    def _folder(self, name: str) -> Path:
        if name not in self.workspaces.names:
            raise no_such("further workspace", name, self.workspaces.names)
        return self.workspaces.folder(name)

    def _variables_of(self, agent: str) -> dict[str, str]:
        """A command has its caller's token, and nobody else's."""
        tokens = {name: "" for name in self.variables if name.startswith("SCRIMMAGE_TOKEN_")}
        return {**tokens, "SCRIMMAGE_TOKEN": self.board.token(agent), **as_agent(self.variables, agent)}


class _Printed:
    """The start of what a command printed on one stream."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._size = 0

    def add(self, line: str) -> None:
        if self._size < MAX_OUTPUT_CHARACTERS:
            self._lines.append(line[: MAX_OUTPUT_CHARACTERS - self._size])
        self._size += len(line) + 1

    @property
    def text(self) -> str:
        lines = list(self._lines)
        if self._size > MAX_OUTPUT_CHARACTERS + 1:
            lines.append(f"[Output past {MAX_OUTPUT_CHARACTERS:,} characters is left out.]")
        return "\n".join(lines)


def _make(folder: Path, source: Path | None) -> None:
    if os.path.lexists(folder):  # As where the disk ignores letter case.
        raise FileExistsError(f"the folder of {folder.name} is there already")
    try:
        write_out(list_folder(source) if source else {}, folder)
    except OSError:
        remove_folder(folder)
        raise


def _described(name: str, folder: Path) -> dict[str, Any]:
    listing = list_folder(folder, unreadable=lambda error: None)
    sizes = [item.status.st_size for item in listing.values() if isinstance(item, File)]
    return {"name": name, "path": str(folder), "files": len(sizes), "bytes": sum(sizes)}
