"""Records the files of a workspace that have changed since the last look."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from scrimmage.history import Log
from scrimmage.history.payloads.watched import ObservedWrite

_SKIPPED = ("node_modules", "__pycache__", "site-packages", "venv")
_MOST_ENTRIES = 2000
"""A look is taken at every exchange, so of a large workspace it sees only the upper folders."""
_MOST_BYTES = 2**20


class Changes:
    def __init__(self, folder: Path, log: Log) -> None:
        self._folder = folder
        self._log = log
        self._stamps = dict(self._listing())
        self._contents: dict[str, tuple[int, int]] = {}
        """The size and checksum of each file that has been read."""

    def look(self) -> None:
        for path, stamp in self._listing():
            if self._stamps.get(path) != stamp:
                self._stamps[path] = stamp
                with suppress(OSError):
                    self._record(path)

    def _record(self, path: str) -> None:
        # The team may put a link or a pipe there at any moment.
        with open(os.open(self._folder / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            raw = file.read(_MOST_BYTES + 1) or b""
        size, checksum = self._contents.get(path, (0, 0))
        self._contents[path] = len(raw), crc32(raw)
        has_start = crc32(raw[:size]) == checksum
        if has_start and len(raw) == size:
            return
        appended = has_start and size > 0
        content = None
        if len(raw) <= _MOST_BYTES and b"\0" not in raw:
            content = self._log.keep((raw[size:] if appended else raw).decode(errors="replace"))
        self._log.write(ObservedWrite(os.fsencode(path).decode(errors="replace"), content, appended))

    def _listing(self) -> Iterator[tuple[str, tuple[int, int]]]:
        folders = deque([""])
        left = _MOST_ENTRIES
        while folders and left > 0:
            folder = folders.popleft()
            with suppress(OSError), os.scandir(self._folder / folder) as entries:
                for entry in entries:
                    left -= 1
                    if entry.name.startswith(".") or entry.name in _SKIPPED:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{entry.name}/")
                    elif entry.is_file(follow_symlinks=False):
                        status = entry.stat(follow_symlinks=False)
                        yield folder + entry.name, (status.st_mtime_ns, status.st_size)
