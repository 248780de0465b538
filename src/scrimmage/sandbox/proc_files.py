"""Reads Linux's /proc cheaply. Whatever belongs to a thread that has ended reads as empty."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress

LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")
"""Not every kernel does."""
_MOST_OPEN = 2048
_CHUNK = 448
"""Holds all that is needed of a thread's files, and is small enough for Python's quick allocator."""


class ProcFile:
    """Opened for each read."""

    def __init__(self, path: str) -> None:
        self._path = path

    def read(self, size: int = _CHUNK, offset: int = 0) -> bytes:
        try:
            descriptor = os.open(self._path, os.O_RDONLY)
            try:
                return os.pread(descriptor, size, offset)
            finally:
                os.close(descriptor)
        except OSError:
            return b""

    def numbers(self) -> list[int]:
        text = b""
        while chunk := self.read(4096, len(text)):  # The kernel hands out a page at a time.
            text += chunk
        return [int(word) for word in text.split()]

    def close(self) -> None:
        pass


class _KeptOpen(ProcFile):
    def __init__(self, path: str, kept: set[int]) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        self._kept = kept
        kept.add(self._descriptor)

    def read(self, size: int = _CHUNK, offset: int = 0) -> bytes:
        try:
            return os.pread(self._descriptor, size, offset)
        except OSError:
            return b""

    def close(self) -> None:
        self._kept.remove(self._descriptor)
        os.close(self._descriptor)
        self._descriptor = -1


class ProcFiles:
    """Keeps files open, since opening costs more than reading, but leaves most descriptors to the team's requests."""

    def __init__(self) -> None:
        self._kept: set[int] = set()
        self._most = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4, _MOST_OPEN)

    def open(self, path: str) -> ProcFile:
        if len(self._kept) < self._most:
            with suppress(OSError):
                return _KeptOpen(path, self._kept)
        return ProcFile(path)


def threads_of(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def children_of(pid: int) -> list[int]:
    return [child for tid in threads_of(pid) for child in ProcFile(f"/proc/{pid}/task/{tid}/children").numbers()]


def below(pid: int) -> Iterator[int]:
    """The descendants, nearest first. It may miss one while others end, so it is no way to find what must be killed."""
    parents = [pid]
    for parent in parents:
        children = children_of(parent)
        yield from children
        parents += children
