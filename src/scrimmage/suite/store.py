"""The folder in which a suite's runs are stored."""

import os
import re
import sys
import time
from itertools import count
from pathlib import Path

from scrimmage.errors import InternalError, UsageError

DEFAULT_ROOT = ".scrimmage"


class Store:
    """Hands out the names of run folders. What an earlier suite left in the folder is never overwritten."""

    def __init__(self, path: str | None = None) -> None:
        try:
            self.path = os.path.normpath(path) if path else new_folder()
            os.makedirs(self.path, exist_ok=True)
            self._taken = {name.casefold() for name in os.listdir(self.path)} | {"summary.json", "started.jsonl"}
        except OSError as error:
            kind = UsageError if isinstance(error, FileExistsError | NotADirectoryError) else InternalError
            raise kind(f"cannot make the folder {error.filename}: {error.strerror}") from None

    def folder(self, *parts: str) -> str:
        """A path that no run has yet, named after the parts: a test's id, then such as `repeat-2`."""
        test, *rest = parts
        encoding = sys.getfilesystemencoding()
        slug = re.sub(r"[^\w-]+", "-", test).encode(encoding, "ignore")[:150].decode(encoding, "ignore").strip("-")
        stem = ".".join([slug or "test", *rest])
        names = (f"{stem}.{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name.casefold() not in self._taken)
        self._taken.add(name.casefold())
        return os.path.join(self.path, name)


def new_folder(project: Path = Path()) -> str:
    """A folder in the project's .scrimmage, named after the present time."""
    root = project / DEFAULT_ROOT
    root.mkdir(exist_ok=True)
    if not (ignore := root / ".gitignore").exists():
        ignore.write_text("*\n")
    stamp, number = time.strftime("%Y%m%d-%H%M%S"), 1
    while True:
        folder = root / (f"{stamp}-{number}" if number > 1 else stamp)
        try:
            folder.mkdir()
            return str(folder)
        except FileExistsError:
            number += 1
