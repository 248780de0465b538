"""Captures folders as they are at one moment, at a cost that depends on what has changed since the last time."""

import os
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path

from msgspec import Struct

from scrimmage.sandbox.copying import detach
from scrimmage.sandbox.listing import (
    File,
    Listing,
    Socket,
    copy_content,
    has_settled,
    list_folder,
    stored_size,
    write_out,
)
from scrimmage.sandbox.relocation import Relocation
from scrimmage.sandbox.scratch import remove_folder

FILES_AT_ONCE = 500
BYTES_AT_ONCE = 32 * 2**20
"""How much of what has changed is saved before `take` returns."""

Version = tuple[int, ...]


class Capture(Struct):
    listing: Listing
    unsaved: list[str]
    missed: set[str]
    """The paths that could not be read, or that changed before they were saved."""


class Captures:
    """Keeps each version of a file once, in `store`."""

    def __init__(
        self, root: Path, folders: Collection[Path], store: Path, target: Path, sandboxed: bool = False
    ) -> None:
        """`folders` lie directly in `root`. A capture is written out at `target`."""
        self._root = root
        self._store = store
        self._target = target
        self._sandboxed = sandboxed
        self._wanted = tuple(str(folder) for folder in folders)
        self._saved: dict[Version, str] = {}
        self._stored: set[str] = set()
        self._written: dict[str, tuple[str, Version]] = {}
        """Each file of the latest copy: where in the store it came from, and how it was before anything ran there."""
        self._numbers = count()
        store.mkdir(parents=True)

    def take(self) -> Capture:
        """Lists every file, and saves the changed ones that are nearest the top. Raises OSError."""
        capture = Capture({}, [], set())
        others = {str(path) for path in self._root.iterdir()}.difference(self._wanted)
        capture.listing = listing = list_folder(
            self._root, lambda entry: entry.path in others, lambda error: capture.missed.add(error.filename)
        )
        # A sandbox mounts the copy over the original, and what it hides must not be fetched for it.
        if not self._sandboxed:
            detach(listing, Relocation(self._root, self._target))
        files = FILES_AT_ONCE
        size = BYTES_AT_ONCE
        for name, item in list(listing.items()):
            if not isinstance(item, File):
                continue
            if saved := self._saved.get(_version(item.status)):
                listing[name] = File(saved, item.status)
            elif files > 0 and stored_size(item) <= size:
                files -= 1
                size -= stored_size(item)
                self._save(capture, name)
            else:
                capture.unsaved.append(name)
        return capture

    def complete(self, capture: Capture) -> None:
        """Saves the rest. This is the slow part, and may run in a thread while the team goes on."""
        for name in capture.unsaved:
            file = capture.listing[name]
            assert isinstance(file, File)
            if saved := self._saved.get(_version(file.status)):
                capture.listing[name] = File(saved, file.status)
            elif not self._save(capture, name):
                capture.missed.add(file.path)

    def write(self, capture: Capture) -> None:
        """Makes the copy anew, taking over the files of the previous one that are still right."""
        target = self._target
        listing = capture.listing
        previous = target.with_name("previous")
        if target.exists():
            target.rename(previous)
        files = {name: item.path for name, item in listing.items() if isinstance(item, File)}
        right = {
            name
            for name, (saved, version) in self._written.items()
            if files.get(name) == saved and _version_at(f"{previous}/{name}") == version
        }
        self._written = {}
        try:
            write_out({name: item for name, item in listing.items() if name not in right}, target, writable=False)
            for name in right:
                os.link(f"{previous}/{name}", f"{target}/{name}")
        finally:
            remove_folder(previous)
        for name, item in listing.items():
            if isinstance(item, Socket):  # The live one, so that a service can still be reached.
                with suppress(OSError):
                    os.link(item.path, target / name)
        for name, saved in files.items():
            if version := _version_at(f"{target}/{name}"):
                self._written[name] = saved, version

    def keep_only(self, capture: Capture) -> None:
        """Frees the space of older versions. No other capture may be in use."""
        needed = {item.path for item in capture.listing.values() if isinstance(item, File)}
        for path in self._stored - needed:
            Path(path).unlink(missing_ok=True)
        self._stored &= needed
        self._saved = {version: path for version, path in self._saved.items() if path in needed}

    def _save(self, capture: Capture, name: str) -> bool:
        """Whether the file was still as it was listed."""
        file = capture.listing[name]
        assert isinstance(file, File)
        copy = f"{self._store}/{next(self._numbers)}"
        settled = has_settled(file.status)
        self._stored.add(copy)
        capture.listing[name] = File(copy, file.status)
        try:
            copy_content(file, copy)
            unchanged = _version(os.lstat(file.path)) == _version(file.status)
        except FileNotFoundError:
            return False
        except OSError:
            capture.missed.add(file.path)
            return False
        if unchanged and settled:
            self._saved[_version(file.status)] = copy
        return unchanged


def _version(status: os.stat_result) -> Version:
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _version_at(path: str) -> Version | None:
    try:
        return _version(os.lstat(path))
    except OSError:
        return None
