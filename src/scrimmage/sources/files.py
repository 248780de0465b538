"""The files of JSON lines that a team writes."""

import glob
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrimmage.scenario.sources import EventSource
from scrimmage.sources.globs import Glob
from scrimmage.sources.mapping import Report, lookup, merged, to_events
from scrimmage.sources.tail import MAX_LINE_CHARACTERS, Tail
from scrimmage.text.terminal import plain

MAX_COMPLAINTS = 10
MAX_DEPTH = 100

Identity = tuple[int, int]
"""A file's device and inode."""
Timed = tuple[float, Report]

_decoder = json.JSONDecoder(strict=False)


class FileSource:
    """All the files that one `file` source names."""

    def __init__(
        self,
        source: EventSource,
        pattern: str,
        workspace: Path,
        warn: Callable[[str], object],
        *,
        unmet: Callable[[str], object] | None = None,
        redact: Callable[[str], str] = str,
        peers: Sequence["FileSource"] = (),
    ) -> None:
        """`unmet` is told, in place of `warn`, if there never was such a file.

        `peers` will hold all the run's sources. The first to find a file reads it for all that name it.
        """
        self._source = source
        self._pattern = pattern
        self._workspace = workspace
        self._warn = warn
        self._unmet = unmet or warn
        self._redact = redact
        self._glob = Glob(pattern, workspace) if glob.has_magic(pattern) else None
        self._peers = peers
        self._found: set[Identity] = set()
        self._tails: dict[Identity, tuple[str, Tail]] = {}
        """The files that this source reads."""
        self._complaints = 0
        self._look()
        for name, tail in self._tails.values():
            if sum(1 for _ in tail.lines(final=True)):
                warn(f"{name} had lines before the run began, and they were skipped; remove it from the workspace")

    def read(self, final: bool = False) -> list[list[Timed]]:
        """What is new in each file, with the time of each event; minus infinity where the source names none."""
        self._look()
        return [list(self._events(identity, final)) for identity in self._tails]

    def close(self) -> None:
        if not self._found:
            self._unmet(f"the team never wrote {self._pattern}, so no events came from it")
        if self._complaints > MAX_COMPLAINTS:
            self._warn(f"{self._pattern}: {self._complaints - MAX_COMPLAINTS} more lines had problems")
        for _, tail in self._tails.values():
            tail.close()

    def _look(self) -> None:
        new = {identity: name for identity, name in self._files().items() if identity not in self._found}
        if not new:
            return
        others = [peer for peer in self._peers if peer is not self]
        for identity, name in new.items():
            with suppress(OSError):
                if not any(identity in peer._tails for peer in others):
                    self._tails[identity] = name, Tail(os.path.join(self._workspace, name))
                self._found.add(identity)
        for peer in others:  # It may have looked just before these files came, and must not miss their first lines.
            peer._found |= peer._files().keys() & self._tails.keys()

    def _files(self) -> dict[Identity, str]:
        files: dict[Identity, str] = {}
        for name in self._glob.names() if self._glob else [self._pattern]:
            with suppress(OSError):
                status = os.stat(os.path.join(self._workspace, name))
                files.setdefault((status.st_dev, status.st_ino), name)
        return files

    def _events(self, identity: Identity, final: bool) -> Iterator[Timed]:
        name, tail = self._tails[identity]
        sources = [peer._source for peer in self._peers or [self] if identity in peer._found]
        time = next((source.time for source in sources if source.time), None)
        when = -math.inf
        for number, record in self._records(name, tail, final):
            try:
                reports = _read_by_all(sources, record)
            except ValueError as error:
                self._complain(name, number, f"the line was skipped: {error}")
                continue
            if time:
                from scrimmage.text.times import unix_seconds

                try:
                    when = unix_seconds(lookup(record, time))
                except ValueError as error:
                    self._complain(name, number, f'the event was kept, but its "{time}" field {error}')
            yield from ((when, report) for report in reports)

    def _records(self, name: str, tail: Tail, final: bool) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in tail.lines(final):
            try:
                if line is None:
                    raise ValueError(f"it is longer than {MAX_LINE_CHARACTERS >> 20} MiB")
                for record in parse_line(line, self._redact):
                    yield number, record
            except ValueError as error:
                self._complain(name, number, f"the line was skipped: {error}")
        if tail.unfinished.endswith("}"):  # Some teams write the line end before each record, not after.
            with suppress(ValueError):
                records = list(parse_line(tail.unfinished))
                tail.unfinished = ""
                yield from ((tail.number + 1, record) for record in records)

    def _complain(self, name: str, number: int, problem: str) -> None:
        self._complaints += 1
        if self._complaints <= MAX_COMPLAINTS:
            self._warn(f"{name}:{number}: {problem}")


def _read_by_all(sources: list[EventSource], record: dict[str, Any]) -> list[Report]:
    """Raises ValueError if the record names no event for any of them."""
    readings = []
    errors = []
    for source in sources:
        try:
            readings.append(to_events(source, record))
        except ValueError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    return merged(readings)


def parse_line(line: str, redact: Callable[[str], str] = str) -> Iterator[dict[str, Any]]:
    """The objects on a line. There are several when two writers' line ends cross. Raises ValueError."""
    rest = plain(line).strip()
    while rest:
        try:
            record, end = _decoder.raw_decode(rest)
        except (ValueError, RecursionError):
            raise ValueError(f"it is not one whole JSON object: {redact(rest)[:60]!r}") from None
        if not isinstance(record, dict):
            raise ValueError(f"it is not a JSON object: {redact(rest)[:60]!r}")
        if rest.count("{", 0, end) + rest.count("[", 0, end) > MAX_DEPTH and _depth(record) > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        yield record
        rest = rest[end:].lstrip(" \t,")


def _depth(record: dict[str, Any]) -> int:
    """Level by level, since recursion is what a deep record would break."""
    depth = 0
    level: list[Any] = [record]
    while level:
        depth += 1
        children = [child for container in level for child in _children(container)]
        level = [child for child in children if isinstance(child, dict | list)]
    return depth


def _children(container: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container
