"""Brings the team's own files, output and tool calls into the history, as its `events` say."""

import asyncio
import heapq
import os
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from operator import itemgetter

from scrimmage.history import Event
from scrimmage.history.evidence import key_of, mapping_key
from scrimmage.run.stage import Stage
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.files import FileSource
from scrimmage.sources.mapping import reports
from scrimmage.text.terminal import plain

POLL_SECONDS = 0.01
POLL_SHARE = 0.1
"""A glob over a large tree is polled less often, so that it takes about this share of the time."""
_LONGEST_POLL = 0.05
_COMPARED_FILES = 2000


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    log, sources = stage.log, stage.scenario.events
    files = [_follow(stage, source, stage.expand(source.file)) for source in sources if source.file]

    def read_files(final: bool = False) -> None:
        batches = [batch for file in files for batch in file.read(final) if batch]
        for _, report in heapq.merge(*batches, key=itemgetter(0)) if batches else ():
            report.add_to(log, "file")

    async def poll() -> None:
        took = 0.0
        while files:
            await asyncio.sleep(max(POLL_SECONDS, took / POLL_SHARE))
            started = time.thread_time()
            read_files()
            took = min(time.thread_time() - started, _LONGEST_POLL)

    stage.drains.insert(0, read_files)  # Ahead of `verify`, which captures the claims that a drain has read.
    stage.tree.before_exit.append(read_files)
    stage.tree.on_spawn.append(partial(_listen, stage, read_files))
    if tools := [source for source in sources if source.tool]:
        log.watch(partial(_map_tool_call, stage, tools))
    poller = stage.supervisor.start(poll())
    try:
        yield
    finally:
        poller.cancel()
        stage.drain()
        read_files(final=True)
        for file in files:
            file.close()
        files.clear()


def _follow(stage: Stage, source: EventSource, pattern: str) -> FileSource:
    log, workspace = stage.log, stage.scratch.workspace

    def unmet(message: str) -> None:
        paths = (os.path.join(folder, name) for folder, _, names in os.walk(workspace) for name in names)
        names = [os.path.relpath(path, workspace) for path in islice(paths, _COMPARED_FILES)]
        for name in get_close_matches(pattern, names, n=1):
            message += f"; the nearest file is {name}"
        log.unmet(message, key_of("file", source.file))

    return FileSource(source, pattern, workspace, log.warn, unmet=unmet, redact=log.secrets.redact_text)


def _listen(stage: Stage, read_files: Callable[[], None], process: Process) -> None:
    upkeep = ["setup", "teardown", *(f"{name}.{job}" for name in stage.scenario.services for job in ("ready", "stop"))]

    def on_line(source: EventSource, stream: str, line: str) -> None:
        # Once such a command has exited, what still writes to its output is a program that it started: the team.
        by_team = process.name not in upkeep or process.exited.is_set()
        text = plain(line)
        for pattern, types in getattr(source, stream).items():
            if found := re.search(pattern, text) or re.search(pattern, line):  # A pattern may name a colour.
                stage.log.used.add(mapping_key(stream, pattern))
                read_files()  # A program logs what it did before it says so.
                record = {"line": stage.log.secrets.redact_text(text)[:1000], **stage.log.secrets.groups(found)}
                for report in reports(source, types, record, process.agent):
                    if by_team or not _tells_of_work(report.type):
                        report.add_to(stage.log, stream)

    if process.name != "verify":  # Ground truth is not the team speaking.
        for stream, output in (("stdout", process.stdout), ("stderr", process.stderr)):
            output.listeners += [partial(on_line, s, stream) for s in stage.scenario.events if getattr(s, stream)]


def _tells_of_work(type: str) -> bool:
    return type.startswith(("done.", "review.", "task.")) and type != "task.created"


def _map_tool_call(stage: Stage, sources: list[EventSource], event: Event) -> None:
    # A call that a fault injected is Scrimmage's, and not the team's.
    if event.type == "tool.called" and event.source != "tool" and not event.data.get("fault"):
        args = event.data.get("args")
        for source in sources:
            if fnmatchcase(str(event.data.get("tool")), str(source.tool)):
                stage.log.used.add(mapping_key("tool", str(source.tool)))
                for report in reports(source, source.event, args if isinstance(args, dict) else {}, event.agent):
                    report.add_to(stage.log, "tool")
