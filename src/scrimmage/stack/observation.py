"""Takes the look at files, databases and processes by which a `state` is judged."""

import asyncio
import glob
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from scrimmage.checks.expected.shapes import ExpectedProcess, ExpectedQuery, State
from scrimmage.history import Log
from scrimmage.history.payloads.state import ObservedFile, ObservedProcesses, ObservedQuery, ObservedState
from scrimmage.sandbox import inspection
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.descendants import command_of
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.stack.workspaces import Workspaces
from scrimmage.text.encoding import encode

if TYPE_CHECKING:
    import psutil

QUERY_SECONDS = 30
_INLINE_BYTES = 2000

Observation = ObservedFile | ObservedProcesses | ObservedQuery


class Observer:
    def __init__(self, workspaces: Workspaces, tree: ProcessTree, log: Log, clock: Clock) -> None:
        self._workspaces = workspaces
        self._tree = tree
        self._log = log
        self._clock = clock

    @asynccontextmanager
    async def recording_at_the_end(
        self, state: State, supervisor: Supervisor, drain: Callable[[], None]
    ) -> AsyncIterator[None]:
        """Records the state that `expected` asks about when the block ends."""
        yield
        if supervisor.ending in ("interrupted", "error"):
            return
        drain()
        self._log.write(ObservedState())
        meant_to_run = {entry.name for entry in state.processes if entry.wanted.max != 0}
        for seen in await self.look(state):
            self.record(seen)
            if isinstance(seen, ObservedProcesses) and seen.name in meant_to_run:
                for pid in seen.pids or ():
                    self._tree.excuse(pid)

    async def look(self, state: State, workspace: str | None = None) -> list[Observation]:
        seen: list[Observation] = []
        for process in state.processes:
            found = _attempt(self._processes, process, workspace)
            seen.append(ObservedProcesses(process.name, process.pidfile, **found))
        for path in dict.fromkeys(file.path for file in state.files):
            wants_text = any(file.content for file in state.files if file.path == path)
            found = _attempt(self._file, path, wants_text, workspace)
            seen.append(ObservedFile(path, **found))
        for query in state.database:
            # In a thread, since whoever holds the database's lock may be waiting for the gateway.
            found = await asyncio.to_thread(_attempt, self._rows, query, workspace)
            seen.append(ObservedQuery(query.path, query.query, **found))
        return seen

    def record(self, seen: Observation, source: str = "run") -> None:
        """Text or rows that are long are stored beside the events."""
        bulk = {field: value for field, value in seen.to_data().items() if field in ("text", "rows")}
        if len(encode(bulk)) > _INLINE_BYTES:
            seen = replace(seen, content=self._log.keep(bulk), **dict.fromkeys(bulk))
        self._log.write(seen, source=source)

    def _file(self, path: str, wants_text: bool, workspace: str | None) -> dict[str, Any]:
        whole = self._workspaces.path(self._newest(path, workspace), workspace)
        seen = inspection.look_at_file(whole, wants_text)
        if "${" in str(whole):
            seen["unset"] = True
        return seen

    def _newest(self, path: str, workspace: str | None) -> str:
        """Taken letter by letter, a path with `*` would always be absent, and `exists: false` could never fail."""
        if "*" not in path:
            return path
        whole = self._workspaces.path(path, workspace)
        if whole.exists():
            return path
        found = glob.glob(glob.escape(str(whole)).replace("[*]", "*"))
        return max(found, key=lambda match: (os.lstat(match).st_mtime, match), default=path)

    def _rows(self, entry: ExpectedQuery, workspace: str | None) -> dict[str, Any]:
        folder = self._workspaces.folder(workspace)
        if entry.path:
            path = self._workspaces.path(entry.path, workspace)
        else:
            path = inspection.only_database([folder, self._workspaces.home])
        return inspection.query_database(path, entry.query, self._clock.scaled(QUERY_SECONDS))

    def _processes(self, entry: ExpectedProcess, workspace: str | None) -> dict[str, Any]:
        alive = {process: inspection.words_of(process) for process in self._tree.alive()}
        programs = {process: words for process, words in alive.items() if not inspection.is_launcher(words)}
        found = [process for process, words in programs.items() if inspection.is_called(entry.name, words)]
        if not found:
            started = {process.pid for process in self._tree.running.values() if process.name == entry.name}
            found = [process for process in alive if process.pid in started]
        if entry.pidfile:
            pidfile = inspection.look_at_file(self._workspaces.path(entry.pidfile, workspace), read=True)
            written = pidfile.get("text", "").strip()
            found = [process for process in found if str(inspection.pids_of(process)[-1]) == written]
        if found:
            return {"pids": sorted(process.pid for process in found), "others": []}
        others = {self._described(process, words) for process, words in programs.items()}
        return {"pids": [], "others": sorted(others)[:5]}

    def _described(self, process: "psutil.Process", words: list[str]) -> str:
        """Without its arguments if one is secret: `words` have lost what came before a slash."""
        if self._log.secrets.are_in(command_of(process)):
            words = words[:1]
        return " ".join(words)[:80]


def _attempt(look: Callable[..., dict[str, Any]], *arguments: object) -> dict[str, Any]:
    try:
        return look(*arguments)
    except (OSError, ValueError) as error:  # ValueError: a zero byte in a path.
        return {"error": getattr(error, "strerror", None) or str(error)}
