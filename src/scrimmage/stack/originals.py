"""Puts back the files outside a run's own folders that its steps have written over."""

import asyncio
import fcntl
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from scrimmage.errors import reason
from scrimmage.history import Log
from scrimmage.sandbox.clock import Clock


class Originals:
    """They wait in the run's stored folder, so not even a worker that is killed loses them."""

    def __init__(self, scratch: Path, log: Log, clock: Clock) -> None:
        self._scratch = scratch
        self._log = log
        self._clock = clock
        self._folder = log.folder.path / "originals"
        self._saved: set[Path] = set()
        self._undo = ExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        self._undo.close()

    async def save(self, path: Path) -> None:
        """Call it before the path is written or made. Raises OSError."""
        path = Path(os.path.realpath(path))
        if path in self._saved or path.is_relative_to(self._scratch):
            return
        if not self._saved:
            await self._wait_for_other_runs()
            self._undo.callback(_remove_if_empty, self._folder)
        self._saved.add(path)
        for parent in reversed(path.parents):
            if not parent.exists():
                self._undo.callback(_remove_if_empty, parent)
        if not path.exists():
            self._undo.callback(self._remove, path)
        elif path.is_file():
            copy = self._folder / f"{len(self._saved)}-{path.name[-100:]}"
            self._folder.mkdir(mode=0o700, exist_ok=True)
            shutil.copy2(path, copy)
            self._undo.callback(self._put_back, copy, path)

    async def _wait_for_other_runs(self) -> None:
        """Else a run could take what another has written for the original, and put that back last."""
        lock = os.open(self._scratch.parent, os.O_RDONLY)
        self._undo.callback(os.close, lock)
        while True:
            with suppress(BlockingIOError):
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with self._clock.stopped():
                await asyncio.sleep(0.01)

    def _remove(self, path: Path) -> None:
        if path.is_dir():
            return _remove_if_empty(path)
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            self._log.warn(f"{path} could not be removed: {reason(error)}")

    def _put_back(self, copy: Path, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink() or not os.access(path, os.W_OK):
                path.unlink(missing_ok=True)
            shutil.copyfile(copy, path)
            shutil.copystat(copy, path)
            copy.unlink()
        except OSError as error:
            self._log.warn(f"{path} could not be put back, and its original is {copy}: {reason(error)}")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
