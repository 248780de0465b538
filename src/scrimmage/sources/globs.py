"""Follows a glob cheaply: a folder is read again only when it has changed."""

import fnmatch
import glob
import os
from contextlib import suppress
from pathlib import Path

from scrimmage.sandbox.listing import has_settled


class Glob:
    """Matches as `glob.glob` does with `recursive=True`. A look at an unchanged tree costs one `stat` a folder."""

    def __init__(self, pattern: str, root: Path) -> None:
        self._root = f"{root}/"
        self._parts = [part for part in pattern.split("/") if part]
        if self._parts[-1:] == ["**"]:
            self._parts.append("*")
        self._positions: dict[str, set[int]] = {"/" if pattern.startswith("/") else "": {0}}
        """Each folder on the way, with the positions in the pattern that apply to what it holds."""
        self._versions: dict[str, tuple[int, int]] = {}
        self._links: dict[str, str] = {}
        self._found: set[str] = set()

    def names(self) -> list[str]:
        """What matches now, in order."""
        folders = list(self._positions)
        while folders:
            folder = folders.pop()
            if self._has_changed(folder):
                folders += self._read(folder)
        self._found = {name for name in self._found if os.path.lexists(self._path(name))}
        return sorted(self._found)

    def _path(self, name: str) -> str:
        return name if name.startswith("/") else self._root + name

    def _has_changed(self, folder: str) -> bool:
        try:
            status = os.stat(self._path(folder))
        except OSError:
            return False
        version = status.st_ino, status.st_ctime_ns
        if self._versions.get(folder) == version:
            return False
        if has_settled(status):
            self._versions[folder] = version
        return True

    def _read(self, folder: str) -> list[str]:
        """Notes the matches in a folder, and returns the folders in it that are yet to be read."""
        onward: list[tuple[str, int]] = []
        for position in self._positions[folder]:
            while self._parts[position] == "**":
                onward += [(name, position) for name in self._below(folder)]
                position += 1
            names = self._matching(folder, self._parts[position])
            if position == len(self._parts) - 1:
                self._found.update(names)
            else:
                onward += [(name, position + 1) for name in names]
        unread = []
        for name, position in onward:
            positions = self._positions.setdefault(name, set())
            if position not in positions:
                positions.add(position)
                self._versions.pop(name, None)
                unread.append(name)
        return unread

    def _matching(self, folder: str, part: str) -> list[str]:
        if not glob.has_magic(part):
            name = os.path.join(folder, part)
            return [name] if os.path.lexists(self._path(name)) else []
        names = [entry.name for entry in self._entries(folder, hidden=part.startswith("."))]
        return [os.path.join(folder, name) for name in fnmatch.filter(names, part)]

    def _below(self, folder: str) -> list[str]:
        """The folders that `**` enters. Of the links to one folder it follows the first, so that a circle ends."""
        names = []
        for entry in self._entries(folder, hidden=False):
            with suppress(OSError):
                if entry.is_dir():
                    name = os.path.join(folder, entry.name)
                    if not entry.is_symlink() or self._links.setdefault(os.path.realpath(entry), name) == name:
                        names.append(name)
        return names

    def _entries(self, folder: str, hidden: bool) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self._path(folder)) as entries:
                return [entry for entry in entries if hidden or not entry.name.startswith(".")]
        except OSError:
            return []
