"""Brings the team's own files, output and tool calls into the history, as its `events` say."""

import asyncio
import heapq
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from fnmatch import fnmatchcase
from functools import partial
from operator import itemgetter

from scrimmage.history import Event
from scrimmage.run.stage import Stage
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.files import FileSource
from scrimmage.sources.mapping import reports
from scrimmage.spec import plain

POLL_SECONDS = 0.01


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    log, sources = stage.log, stage.scenario.events
    files = [FileSource(s, stage.expand(s.file), stage.scratch.workspace, log.warn) for s in sources if s.file]

    def read_files(final: bool = False) -> None:
        batches = [batch for file in files for batch in file.read(final) if batch]
        for _, report in heapq.merge(*batches, key=itemgetter(0)) if batches else ():
            report.add_to(log, "file")

    async def poll() -> None:
        while files:
            await asyncio.sleep(POLL_SECONDS)
            read_files()

    stage.drains.append(read_files)
    stage.tree.before_exit.append(read_files)
    stage.tree.on_spawn.append(partial(_listen, stage, read_files))
    if tools := [source for source in sources if source.tool]:
        log.watch(partial(_map_tool_call, stage, tools))
    poller = stage.start(poll())
    try:
        yield
    finally:
        poller.cancel()
        stage.drain()
        read_files(final=True)
        for file in files:
            file.close()
        files.clear()


def _listen(stage: Stage, read_files: Callable[[], None], process: Process) -> None:
    def on_line(source: EventSource, stream: str, line: str) -> None:
        text = plain(line)
        for pattern, types in getattr(source, stream).items():
            if found := re.search(pattern, text) or re.search(pattern, line):  # A pattern may name a colour.
                read_files()  # A program logs what it did before it says so.
                for report in reports(source, types, {"line": text[:1000], **found.groupdict()}, process.agent):
                    report.add_to(stage.log, stream)

    if process.name != "verify":  # Ground truth is not the team speaking.
        for stream, output in (("stdout", process.stdout), ("stderr", process.stderr)):
            output.listeners += [partial(on_line, s, stream) for s in stage.scenario.events if getattr(s, stream)]


def _map_tool_call(stage: Stage, sources: list[EventSource], event: Event) -> None:
    if event.type == "tool.called" and event.source != "tool":
        args = event.data.get("args")
        for source in sources:
            if fnmatchcase(str(event.data.get("tool")), str(source.tool)):
                for report in reports(source, source.event, args if isinstance(args, dict) else {}, event.agent):
                    report.add_to(stage.log, "tool")
