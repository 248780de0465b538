"""The folder in which a suite's runs are stored."""

import fcntl
import os
import re
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from scrimmage.errors import InternalError, UsageError

DEFAULT_ROOT = ".scrimmage"


class Store:
    """Hands out the names of run folders. What an earlier suite left in the folder is never overwritten."""

    def __init__(self, path: str | None = None, shared: bool = False) -> None:
        """Unless `shared`, the folder is this store's alone while it lives: a folder holds one summary."""
        try:
            self.path = os.path.normpath(path) if path else new_folder()
            os.makedirs(self.path, exist_ok=True)
            if not shared:
                self._lock()
            self._taken = {name.casefold() for name in os.listdir(self.path)} | {"summary.json", "started.jsonl"}
        except OSError as error:
            kind = UsageError if isinstance(error, FileExistsError | NotADirectoryError) else InternalError
            raise kind(f"cannot make the folder {error.filename}: {error.strerror}") from None

    def _lock(self) -> None:
        descriptor = os.open(self.path, os.O_RDONLY)
        release = weakref.finalize(self, os.close, descriptor)
        os.register_at_fork(after_in_child=release)  # A worker that outlives its suite must not block --resume.
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another scrimmage is writing to {self.path}; wait, or choose another --out") from None
        except OSError:  # Some network file systems cannot lock a folder.
            pass

    def folder(self, *parts: str) -> str:
        """A path that no run has yet, named after the parts: a test's id, then such as `repeat-2`."""
        test, *rest = parts
        stem = ".".join([file_name(test), *rest])
        name = next(name for name in _numbered(stem, ".") if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return os.path.join(self.path, name)


def file_name(test_id: str) -> str:
    """How the names of a test's folders and files begin."""
    encoding = sys.getfilesystemencoding()
    slug = re.sub(r"[^\w-]+", "-", test_id).encode(encoding, "ignore")[:150].decode(encoding, "ignore")
    return slug.strip("-") or "test"


def new_folder(project: Path = Path()) -> str:
    """A folder in the project's .scrimmage, named after the present time."""
    root = project / DEFAULT_ROOT
    root.mkdir(exist_ok=True)
    ignore = root / ".gitignore"
    if not ignore.exists():
        ignore.write_text("*\n")
    names = _numbered(time.strftime("%Y%m%d-%H%M%S"), "-")
    while True:
        folder = root / next(names)
        with suppress(FileExistsError):
            folder.mkdir()
            return str(folder)


def newest_folder() -> str:
    """The folder in .scrimmage that got a run last."""
    histories = list(Path(DEFAULT_ROOT).glob("*/*/history.jsonl"))
    if not histories:
        raise UsageError(f"there is no run in {DEFAULT_ROOT}; name a folder that holds some")
    return str(max(histories, key=lambda history: history.stat().st_mtime).parent.parent)


def _numbered(stem: str, separator: str) -> Iterator[str]:
    yield stem
    for number in count(2):
        yield f"{stem}{separator}{number}"
