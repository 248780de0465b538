"""What the runs of a team have shown about its imports. The workers of one command share it through a folder."""

import fcntl
import os
import re
from ast import literal_eval
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from scrimmage.atomic import write_atomically
from scrimmage.sandbox.scratch import PREFIX, remove_folder, temporary_root
from scrimmage.warm.launch import Launch
from scrimmage.warm.marks import Marks

_MOST_NOTES_BYTES = 2**24
_MOST_DIFFERENCES = 5
_RUN_FOLDER = re.compile(rf"/\S*/{PREFIX}\d+-[0-9a-f]+")


class Import(Struct, frozen=True):
    """One that a first run made."""

    name: str
    within: str
    """The module whose own import was under way, if any."""
    importer: str
    file: str
    line: int
    env: dict[str, str | None] = {}
    """The variables that have changed since the import before."""
    path: list[str] | None = None
    """`sys.path`, if it has changed."""


class Difference(Struct, frozen=True):
    """Why a warm run gave up at an import."""

    number: int
    module: str
    package: str
    """Empty unless leaving out one package would do."""
    reason: str


class Lesson(Struct, frozen=True):
    launch: Launch
    marks: Marks
    """Those in `launch` and `imports`."""
    imports: list[Import]
    schemas: list[tuple[str, str]]
    """The models that pydantic built only when the run used them."""
    is_final: bool = True
    """False after one run that failed, and so may not have come to all its imports."""
    left_out: dict[str, str] = {}
    """The packages that each run imports itself, with the reason. It is empty for one that only imports another."""
    differences: list[Difference] = []

    def after(self, difference: Difference) -> "Lesson":
        lesson = replace(self, differences=[*self.differences, difference])
        if len(lesson.differences) > _MOST_DIFFERENCES:  # Each costs a run and a new parent.
            return replace(lesson, imports=[])
        if difference.package:
            return replace(lesson, left_out=self.left_out | {difference.package: difference.reason})
        return replace(lesson, imports=self.imports[: difference.number])

    def warnings(self) -> list[str]:
        if len(self.differences) > _MOST_DIFFERENCES:
            return ["warm: each run imports everything itself, since the imports keep going otherwise; use --no-warm"]
        said = [
            f"each run imports {package} itself, with the packages that import it: its import {reason}"
            for package, reason in self.left_out.items()
            if reason
        ]
        for cut in [difference for difference in self.differences if not difference.package][-1:]:
            said.append(f"each run imports {cut.module} itself, and all that comes after: its import {cut.reason}")
        return [f"warm: {_RUN_FOLDER.sub('RUN', text)}" for text in said]


class Lessons:
    """By a key for the team. In place of a lesson there may be the reason why the team always runs cold."""

    def __init__(self) -> None:
        self._folder = Path(f"{temporary_root()}/{PREFIX}{os.getppid()}-warm")  # Named so that `clean` knows it.
        self._read: dict[str, tuple[bytes, Lesson | str]] = {}
        self._folder.mkdir(0o700, exist_ok=True)
        self._lock = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        if os.fstat(self._lock).st_uid != os.geteuid():
            os.close(self._lock)
            raise PermissionError(f"{self._folder} belongs to another user")
        fcntl.flock(self._lock, fcntl.LOCK_SH)

    def close(self) -> None:
        """The last worker to leave removes the folder."""
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        with suppress(BlockingIOError):
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove_folder(self._folder)
        os.close(self._lock)

    def get(self, key: str) -> Lesson | str | None:
        """The very same object for as long as the lesson stays the same."""
        try:
            raw = (self._folder / key).read_bytes()
        except FileNotFoundError:
            return None
        if key not in self._read or self._read[key][0] != raw:
            self._read[key] = raw, msgspec.json.decode(raw, type=Lesson | str)
        return self._read[key][1]

    def put(self, key: str, lesson: Lesson | str) -> None:
        raw = msgspec.json.encode(lesson)
        self._folder.mkdir(0o700, exist_ok=True)  # A worker that was the last may have left just as this one came.
        write_atomically(self._folder / key, raw)
        self._read[key] = raw, lesson


def read_notes(file: Path) -> list[Any]:
    """What `inside` has noted there. The team could have put anything in its place."""
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        with open(descriptor, "rb", buffering=0) as opened:
            lines = (opened.read(_MOST_NOTES_BYTES) or b"").split(b"\n")[:-1]
        return [literal_eval(line.decode()) for line in lines]
    except (OSError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return []
