"""Brings the team's own files, streams, output, tool calls and replies into the history, as its `events` say."""

import asyncio
import heapq
import os
import re
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from scrimmage.history import Event, Log
from scrimmage.history.evidence import key_of, mapping_key
from scrimmage.history.payloads.models import ToolCalled
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.processes import Process
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.environment import expand
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.files import FileSource
from scrimmage.sources.mapping import Report, merged, reports
from scrimmage.text.terminal import plain

if TYPE_CHECKING:
    from scrimmage.sources.streams import Streams

POLL_SECONDS = 0.01
POLL_SHARE = 0.1
"""A glob over a large tree is polled less often, so that it takes about this share of the time."""
_LONGEST_POLL = 0.05
_COMPARED_FILES = 2000


class Sources:
    def __init__(
        self,
        scenario: Scenario,
        workspace: Path,
        network: Network,
        variables: Mapping[str, str],
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
    ) -> None:
        self._declared = scenario.events
        self._workspace = workspace
        self._variables = variables
        self._log = log
        self._supervisor = supervisor
        self._upkeep = {"setup", "teardown"}
        """The names of the commands that look after the team, and are no part of it."""
        self._upkeep |= {f"{name}.{job}" for name in scenario.services for job in ("ready", "stop")}
        self._files: list[FileSource] = []
        self._streams: Streams | None = None
        if in_redis := [source for source in scenario.events if source.redis]:
            from scrimmage.sources import streams

            self._streams = streams.Streams(in_redis, network, variables, log, supervisor, clock)

    @asynccontextmanager
    async def following(self, drain: Callable[[], None]) -> AsyncIterator[None]:
        """`drain` takes in all that the team has written, by whatever way."""
        async with AsyncExitStack() as cleanup:
            for source in self._declared:
                if source.file:
                    self._files.append(self._open(source))
            cleanup.callback(self._close_files)
            cleanup.callback(drain)
            if self._files:
                cleanup.callback(self._supervisor.start(self._poll_files()).cancel)
            if any(source.tool for source in self._declared):
                self._log.watch(self._map_tool_call, needs=ToolCalled.TYPE)
            if of_replies := [source for source in self._declared if source.reply]:
                from scrimmage.sources.replies import map_replies

                map_replies(of_replies, self._log)
            if self._streams:
                cleanup.enter_context(self._streams.following())
            yield

    def read(self) -> None:
        """Logs what the files and the streams have received so far."""
        self._read_files()
        if self._streams:
            self._streams.read()

    def listen(self, process: Process) -> None:
        if process.name == "verify":  # Ground truth is not the team speaking.
            return
        for stream in ("stdout", "stderr"):
            if sources := [source for source in self._declared if getattr(source, stream)]:
                getattr(process, stream).listeners.append(partial(self._map_line, process, sources, stream))

    def _open(self, source: EventSource) -> FileSource:
        pattern = expand(source.file, self._variables)
        log = self._log

        def unmet(message: str) -> None:
            if nearest := _nearest_file(pattern, self._workspace):
                message += f"; the nearest file is {nearest}"
            log.unmet(message, key_of("file", source.file))

        redact = log.secrets.redact_text
        return FileSource(source, pattern, self._workspace, log.warn, unmet=unmet, redact=redact, peers=self._files)

    def _read_files(self, final: bool = False) -> None:
        batches = [batch for file in self._files for batch in file.read(final) if batch]
        if batches:
            for _, report in heapq.merge(*batches, key=itemgetter(0)):
                report.add_to(self._log, "file")

    async def _poll_files(self) -> None:
        took = 0.0
        while True:
            await asyncio.sleep(max(POLL_SECONDS, took / POLL_SHARE))
            started = time.thread_time()
            self._read_files()
            took = min(time.thread_time() - started, _LONGEST_POLL)

    def _close_files(self) -> None:
        self._read_files(final=True)
        for file in self._files:
            file.close()
        self._files = []

    def _map_line(self, process: Process, sources: list[EventSource], stream: str, line: str) -> None:
        readings = [list(self._read_line(source, stream, line, process.agent)) for source in sources]
        if not any(readings):
            return
        self._read_files()  # A program logs what it did before it says so.
        # Once such a command has exited, what still writes to its output is a program that it started: the team.
        by_team = process.name not in self._upkeep or process.exited.is_set()
        for report in merged(readings):
            if by_team or not _tells_of_work(report.type):
                report.add_to(self._log, stream)

    def _read_line(self, source: EventSource, stream: str, line: str, agent: str | None) -> Iterator[Report]:
        secrets = self._log.secrets
        text = plain(line)
        for pattern, types in getattr(source, stream).items():
            found = re.search(pattern, text) or re.search(pattern, line)  # A pattern may name a colour.
            if found:
                self._log.used.add(mapping_key(stream, pattern))
                record = {"line": secrets.redact_text(text)[:1000], **secrets.groups(found)}
                yield from reports(source, types, record, agent)

    def _map_tool_call(self, event: Event) -> None:
        if event.type != ToolCalled.TYPE or event.source == "tool":
            return
        call = ToolCalled.of(event)
        if call.is_spoilt:
            return
        record = call.args if isinstance(call.args, dict) else {}
        readings = []
        for source in self._declared:
            if source.tool and fnmatchcase(call.tool, source.tool):
                self._log.used.add(mapping_key("tool", source.tool))
                readings.append(reports(source, source.event, record, event.agent))
        for report in merged(readings):
            report.add_to(self._log, "tool")


def _nearest_file(pattern: str, workspace: Path) -> str | None:
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(workspace) for name in names)
    names = [os.path.relpath(path, workspace) for path in islice(paths, _COMPARED_FILES)]
    return next(iter(get_close_matches(pattern, names, n=1)), None)


def _tells_of_work(type: str) -> bool:
    return type.startswith(("done.", "review.", "task.")) and type != "task.created"
