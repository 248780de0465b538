"""The files that an import read, and those that it made."""

from __future__ import annotations

import os
import stat
from functools import partial

from . import facts
from .facts import Fact
from .steps import Step, Unfit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_OF_THE_MACHINE = ("/proc/", "/sys/", "/dev/")


class Files:
    """Serves one step."""

    def __init__(self, step: Step, root: str, installed: Callable[[str], bool]) -> None:
        """`root` stands in for a run's own folder. Installed files are checked by their times before each fork."""
        self._step = step
        self._root = root
        self._installed = installed
        self._read: set[object] = set()
        self._written: dict[str, None] = {}
        self.installed_files: set[str] = set()

    def read(self, reader: Callable[[Any], object], given: Any, package: str) -> None:
        path = self._absolute(given, package)
        if path is None or path in self._written or (reader, path) in self._read:
            return
        self._read.add((reader, path))
        if self._installed(path):
            self.installed_files.add(path)
        else:
            self._step.facts.append(Fact(reader, path, package))

    def write(self, given: Any, package: str) -> None:
        path = self._absolute(given, package)
        if path is None:
            return
        if not f"{os.path.realpath(path)}/".startswith(f"{self._root}/"):
            raise Unfit(package, f"writes to {path}, outside the run's own folders")
        self.read(facts.content, path, package)
        self._written[path] = None

    def make_folder(self, given: Any, package: str) -> None:
        """Making sure of a folder comes to the same whether or not the run has it already."""
        path = self._absolute(given, package)
        if path and path.startswith(self._root):
            self._written[path] = None
        elif path and not os.path.isdir(path):
            self.write(path, package)

    def record(self) -> None:
        for path in sorted(self._written):
            data = None
            mode = os.lstat(path).st_mode if os.path.lexists(path) else 0
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    data = file.read()
            self._step.redo.append(partial(_make, path, mode, data))

    def _absolute(self, given: Any, package: str) -> str | None:
        if isinstance(given, int):
            return None
        path = os.fsdecode(given or ".")
        if not os.path.isabs(path) and facts.directory not in self._read:
            self._read.add(facts.directory)
            self._step.facts.append(Fact(facts.directory, None, package))
        path = os.path.abspath(path)
        return None if path.startswith(_OF_THE_MACHINE) else path


def _make(path: str, mode: int, data: bytes | None) -> None:
    if stat.S_ISDIR(mode):
        os.makedirs(path, stat.S_IMODE(mode), exist_ok=True)
    elif data is not None:
        with open(path, "wb") as file:
            file.write(data)
        os.chmod(path, stat.S_IMODE(mode))
    elif os.path.isfile(path):
        os.remove(path)
