"""A file that only grows."""

import os
from collections.abc import Callable
from pathlib import Path

from scrimmage.errors import InternalError


class AppendFile:
    """A file that is made on the first write, and hands every write straight to the operating system."""

    def __init__(self, path: Path, failed: Callable[[InternalError], None]) -> None:
        self.path = path
        self._failed = failed
        self._descriptor: int | None = None
        self._broken = False

    def write(self, raw: bytes) -> None:
        if self._broken:  # Writing on after a gap would hide the gap.
            return
        try:
            if self._descriptor is None:
                self._descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
            while raw:
                raw = raw[os.write(self._descriptor, raw) :]
        except OSError as error:
            self._broken = True
            self._failed(InternalError(f"cannot write {self.path}: {error.strerror}"))

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
