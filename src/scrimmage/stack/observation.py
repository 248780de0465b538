"""Takes the look at files, databases and processes by which a `state` is judged."""

import asyncio
import glob
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from scrimmage.checks.expected.shapes import ExpectedProcess, ExpectedQuery, State
from scrimmage.history import Event, Log
from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.sandbox import inspection
from scrimmage.sandbox.descendants import command_of
from scrimmage.text.encoding import encode

if TYPE_CHECKING:
    import psutil

QUERY_SECONDS = 30
_INLINE_BYTES = 2000

Observation = tuple[str, dict[str, Any]]


async def observe(stage: Stage, state: State, workspace: str | None = None) -> list[Observation]:
    """Each is an event's type and data."""
    places = Places.of(stage)

    def file(path: str) -> dict[str, Any]:
        wants_text = any(entry.content for entry in state.files if entry.path == path)
        whole = places.path(newest(path), workspace)
        return inspection.look_at_file(whole, wants_text) | ({"unset": True} if "${" in str(whole) else {})

    def newest(path: str) -> str:
        """Taken letter by letter, a path with `*` would always be absent, and `exists: false` could never fail."""
        if "*" not in path or (whole := places.path(path, workspace)).exists():
            return path
        found = glob.glob(glob.escape(str(whole)).replace("[*]", "*"))
        return max(found, key=lambda match: (os.lstat(match).st_mtime, match), default=path)

    def rows(entry: ExpectedQuery) -> dict[str, Any]:
        folders = [places.workspace(workspace), stage.scratch.home]
        path = places.path(entry.path, workspace) if entry.path else inspection.only_database(folders)
        return inspection.query_database(path, entry.query, stage.clock.scaled(QUERY_SECONDS))

    seen: list[Observation] = []
    for process in state.processes:
        found = _attempt(partial(_processes, stage, process, workspace))
        seen.append(("observed.processes", {"name": process.name, "pidfile": process.pidfile} | found))
    for path in dict.fromkeys(entry.path for entry in state.files):
        seen.append(("observed.file", {"path": path} | _attempt(partial(file, path))))
    for entry in state.database:
        # In a thread, since whoever holds the database's lock may be waiting for the gateway.
        found = await asyncio.to_thread(_attempt, partial(rows, entry))
        seen.append(("observed.query", {"path": entry.path, "query": entry.query} | found))
    return seen


def record(log: Log, observation: Observation, source: str = "run") -> Event:
    type, data = observation
    bulk = {key: data[key] for key in ("text", "rows") if key in data}
    if len(encode(bulk)) > _INLINE_BYTES:
        data = {key: value for key, value in data.items() if key not in bulk} | {"content": log.keep(bulk)}
    return log.add(type, data, source=source)


def _attempt(look: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    try:
        return look()
    except (OSError, ValueError) as error:  # ValueError: a zero byte in a path.
        return {"error": getattr(error, "strerror", None) or str(error)}


def _processes(stage: Stage, entry: ExpectedProcess, workspace: str | None) -> dict[str, Any]:
    alive = {process: inspection.words_of(process) for process in stage.tree.alive()}
    programs = {p: words for p, words in alive.items() if not inspection.is_launcher(words)}
    found = [process for process, words in programs.items() if inspection.is_called(entry.name, words)]
    if not found:
        started = {process.pid for process in stage.tree.running.values() if process.name == entry.name}
        found = [process for process in alive if process.pid in started]
    if entry.pidfile:
        written = inspection.look_at_file(Places.of(stage).path(entry.pidfile, workspace), read=True).get("text", "")
        found = [p for p in found if str(inspection.pids_of(p)[-1]) == written.strip()]
    others = [] if found else sorted({_described(stage, p, words) for p, words in programs.items()})[:5]
    return {"pids": sorted(process.pid for process in found), "others": others}


def _described(stage: Stage, process: "psutil.Process", words: list[str]) -> str:
    """Without its arguments if one is secret: `words` have lost what came before a slash."""
    shown = words[:1] if stage.log.secrets.are_in(command_of(process)) else words
    return " ".join(shown)[:80]
