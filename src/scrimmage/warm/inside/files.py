"""The files that an import read, and those that it made."""

from __future__ import annotations

import os
import stat
from functools import partial

from . import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .witness import Witness

_OF_THE_MACHINE = ("/proc/", "/sys/", "/dev/")
_WRITES = ("os.remove", "os.rmdir", "os.chmod", "os.truncate", "sqlite3.connect")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class Files:
    EVENTS = ("open", "os.listdir", "os.scandir", "os.mkdir", "os.rename", *_WRITES)

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._root = witness.places.root
        self._written: set[str] = set()
        self.installed: set[str] = set()
        """Those that were read among the installed ones. They are checked by their times before each fork."""
        for name in ("stat", "lstat", "access"):
            self._watch(name, lambda path=0, *_: self._read(facts.status, path))
        self._watch("getcwd", lambda: witness.read(facts.directory, None))

    def audit(self, event: str, arguments: Any) -> None:
        if event == "open" and not arguments[2] & _WRITING:
            self._read(facts.content, arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            self._read(facts.listing, arguments[0])
        elif event == "os.mkdir":
            self._make_folder(arguments[0])
        elif arguments[0] != ":memory:":
            for path in arguments[: 2 if event == "os.rename" else 1]:
                self._write(path)

    def record(self) -> None:
        for path in sorted(self._written):
            data = None
            mode = os.lstat(path).st_mode if os.path.lexists(path) else 0
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    data = file.read()
            self._witness.step.redo.append(partial(_make, path, mode, data))

    def _watch(self, name: str, notice: Callable[..., object]) -> None:
        original = getattr(os, name)
        self._witness.replace(os, name, _Function(self._witness.before(original, notice), original))

    def _read(self, reader: Callable[[Any], object], given: Any) -> None:
        path = self._absolute(given)
        if path is None or path in self._written:
            return
        if self._witness.places.is_installed(path):
            self.installed.add(path)
        else:
            self._witness.read(reader, path)

    def _write(self, given: Any) -> None:
        path = self._absolute(given)
        if path is None:
            return
        if not f"{os.path.realpath(path)}/".startswith(f"{self._root}/"):
            self._witness.refuse(f"writes to {path}, outside the run's own folders")
        self._read(facts.content, path)
        self._written.add(path)

    def _make_folder(self, given: Any) -> None:
        """Making sure of a folder comes to the same whether or not the run has it already."""
        path = self._absolute(given)
        if path and path.startswith(self._root):
            self._written.add(path)
        elif path and not os.path.isdir(path):
            self._write(path)

    def _absolute(self, given: Any) -> str | None:
        if isinstance(given, int):
            return None
        path = os.fsdecode(given or ".")
        if not os.path.isabs(path):
            self._witness.read(facts.directory, None)
        path = os.path.abspath(path)
        return None if path.startswith(_OF_THE_MACHINE) else path


class _Function:
    """Passes for a built-in function: it does not become a method, and is in `os.supports_fd` if that is."""

    def __init__(self, call: Callable[..., Any], original: Callable[..., Any]) -> None:
        self._call = call
        self._original = original

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __eq__(self, other: object) -> bool:
        return self._original == other

    def __hash__(self) -> int:
        return hash(self._original)


def _make(path: str, mode: int, data: bytes | None) -> None:
    if stat.S_ISDIR(mode):
        os.makedirs(path, stat.S_IMODE(mode), exist_ok=True)
    elif data is not None:
        with open(path, "wb") as file:
            file.write(data)
        os.chmod(path, stat.S_IMODE(mode))
    elif os.path.isfile(path):
        os.remove(path)
