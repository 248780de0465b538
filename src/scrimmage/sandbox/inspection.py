"""Looks at files, databases and processes without changing them. What it returns is an event's data."""

import os
import re
import stat
import time
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from itertools import islice
from json import detect_encoding
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrimmage.spec.base import closest_name

if TYPE_CHECKING:
    import psutil

MAX_FILE_BYTES = 16 * 2**20
MAX_ROWS = 10_000
_SHELLS = ("sh", "bash", "dash", "zsh")
_LAUNCHERS = ("nsenter", "bwrap")


def look_at_file(path: Path, read: bool) -> dict[str, Any]:
    import pwd

    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return {"exists": False} | _suggestion(path)
    seen: dict[str, Any] = {"exists": True, "permissions": f"{stat.S_IMODE(status.st_mode):03o}"}
    seen |= {"uid": status.st_uid, "owner": str(status.st_uid), "age": round(time.time() - status.st_mtime, 3)}
    with suppress(KeyError):
        seen["owner"] = pwd.getpwuid(status.st_uid).pw_name
    if read and stat.S_ISREG(status.st_mode):  # Reading a pipe or a device might never end.
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES).lstrip(b"\0")  # The hole in a log that was emptied under its writer.
        seen["text"] = raw.decode(detect_encoding(raw), "replace").replace("\r\n", "\n")
        seen["whole"] = status.st_size <= MAX_FILE_BYTES
    return seen


def _suggestion(missing: Path) -> dict[str, str]:
    if not missing.parent.is_dir():
        return {}
    meant = closest_name(missing.name, os.listdir(missing.parent))
    if meant is None:
        return {}
    return {"hint": f"did you mean {meant}?", "nearest": meant}


def only_database(folders: Iterable[Path]) -> Path:
    """Raises OSError unless these folders hold exactly one SQLite file."""
    found = []
    for file in (Path(root, name) for folder in folders for root, _, names in os.walk(folder) for name in names):
        with suppress(OSError):
            if stat.S_ISREG(file.lstat().st_mode):
                with file.open("rb") as opened:
                    if opened.read(16) == b"SQLite format 3\0":
                        found.append(file)
    if len(found) != 1:
        names = f" ({', '.join(sorted(file.name for file in found))})" if found else ""
        raise OSError(f"the workspace and HOME hold {len(found)} SQLite databases{names}; name one with path")
    return found[0]


def query_database(path: Path, query: str, patience: float) -> dict[str, Any]:
    import sqlite3

    if not path.is_file():
        return {"error": "there is no such database"}
    deadline = time.monotonic() + patience
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=patience)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO write despite mode=ro.
            database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            database.text_factory = lambda raw: raw.decode(errors="replace")
            cursor = database.execute(query)
            columns = [column[0] for column in cursor.description or ()]
            columns = [f"{name}:{n}" if name in columns[:n] else name for n, name in enumerate(columns)]
            rows = [dict(zip(columns, map(_cell, row), strict=True)) for row in islice(cursor, MAX_ROWS)]
            return {"rows": rows, "count": len(rows) + sum(1 for _ in cursor)}
    except (sqlite3.Error, ValueError) as error:
        return {"error": f"it did not finish within {patience:g} s" if str(error) == "interrupted" else str(error)}


def _cell(value: Any) -> Any:
    return value.hex() if isinstance(value, bytes) else value


def words_of(process: "psutil.Process") -> list[str]:
    """Its command line without folders, so that a name in a path does not pass for the program's."""
    import psutil

    try:
        return [os.path.basename(word) or word for word in process.cmdline() if word] or [process.name()]
    except psutil.Error:
        return []


def is_launcher(words: Sequence[str]) -> bool:
    """Whether it is only there to put a program in the sandbox."""
    return bool(words) and words[0] in _LAUNCHERS


def is_shell_string(words: Sequence[str]) -> bool:
    return len(words) > 1 and words[0] in _SHELLS and words[1] == "-c"


def is_called(name: str, words: Sequence[str]) -> bool:
    """A shell or launcher has the program's name in its command line, and is not counted beside it."""
    if is_launcher(words) or is_shell_string(words):
        return name == words[0]
    wanted = " ".join(os.path.basename(word) or word for word in name.split())
    return re.search(rf"(?<![^ ]){re.escape(wanted)}(?![\w-])", " ".join(words)) is not None


def pids_of(process: "psutil.Process") -> list[int]:
    """Its id here, and then in each PID namespace down to its own."""
    with suppress(OSError):
        if found := re.search(r"^NSpid:(.*)", Path(f"/proc/{process.pid}/status").read_text(errors="replace"), re.M):
            return [int(pid) for pid in found[1].split()]
    return [process.pid]
