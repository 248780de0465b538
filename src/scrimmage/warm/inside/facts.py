"""What an import can read of its surroundings. Each reader is asked at the import, and again in every run."""

from __future__ import annotations

import os
import stat
import sys

from . import generators
from .steps import Unfit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

_MOST_BYTES = 2**20

started_with: dict[str, str] = {}
"""The variables that the program had before its first line."""


def variable(name: str) -> str | None:
    return os.environ.get(name)


def variables(ignored: Collection[str]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in ignored}


def variables_set(_: None) -> dict[str, str | None]:
    """Compiled code reads variables unseen, so it must find all that the program has set as they were."""
    now = dict(os.environ)
    return {name: now.get(name) for name in {*now, *started_with} if now.get(name) != started_with.get(name)}


def status(path: str) -> tuple[int, bool] | None:
    """Its kind, and whether it is an empty file. Times differ from run to run, as does the size of a certificate."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return stat.S_IFMT(found.st_mode), stat.S_ISREG(found.st_mode) and not found.st_size


def content(path: str) -> object:
    found = status(path)
    if found is None or found[0] != stat.S_IFREG:
        return found
    try:
        if os.path.getsize(path) > _MOST_BYTES:
            return os.path.getsize(path), os.stat(path).st_mtime_ns
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        return error.errno


def listing(path: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(path) if name != "__pycache__")
    except (OSError, ValueError):
        return []


def directory(_: None) -> str:
    return os.getcwd()


def arguments(_: None) -> list[str]:
    return list.copy(sys.argv)


def import_path(_: None) -> list[str]:
    return sys.path[:]


def import_hooks(_: None) -> list[str]:
    return [getattr(hook, "__qualname__", type(hook).__qualname__) for hook in [*sys.meta_path, *sys.path_hooks]]


def shadows(place: tuple[str, Collection[str]]) -> list[str]:
    """What a folder of the user's offers of the names that an import looked for."""
    folder, sought = place
    return [name for name in listing(folder or ".") if name.partition(".")[0] in sought or name.endswith("-info")]


def warning_filters(_: None) -> list[object]:
    """Those that may bring out a warning which was ignored at the import."""
    filters = getattr(sys.modules.get("warnings"), "filters", sys.modules["_warnings"].filters)
    return [entry for entry in filters if entry[0] != "ignore"]


def log_handlers(name: str) -> list[object]:
    logging = sys.modules.get("logging")
    logger = logging and logging.getLogger(name)
    handlers = []
    while logger:
        handlers += logger.handlers
        logger = logger.propagate and logger.parent
    return handlers


def is_logged(asked: tuple[str, int]) -> bool:
    name, level = asked
    return bool(sys.modules["logging"].getLogger(name).isEnabledFor(level))


_WORDS: dict[Callable[[Any], object], str] = {
    variable: "the variable {}",
    variables: "all variables, among them {}",
    variables_set: "variables from compiled code, perhaps {}",
    status: "the file {}",
    content: "the file {}",
    listing: "the folder {}",
    directory: "the working directory",
    arguments: "sys.argv",
    import_path: "sys.path",
    import_hooks: "the import hooks",
    shadows: "the folders on sys.path, which hold {}",
    warning_filters: "the warning filters",
    log_handlers: "the set-up of logging",
    is_logged: "the set-up of logging",
    generators.is_used: "the generator {}, which the program has seeded or used",
}


class Fact:
    def __init__(self, read: Callable[[Any], object], subject: object, package: str) -> None:
        self._read = read
        self._subject = subject
        self._value: Any = read(subject)
        self.package = package
        """Whose import read it; empty if that cannot be said."""

    def check(self) -> None:
        if what := self.difference():
            raise Unfit(self.package, f"reads {what}, and that is not the same in every run")

    def difference(self) -> str | None:
        """What was read, in words, if it reads differently now."""
        now: Any = self._read(self._subject)
        if now == self._value:
            return None
        subject = self._subject
        if isinstance(now, dict):
            subject = min(name for name in {*now, *self._value} if now.get(name) != self._value.get(name))
        elif self._read is shadows:
            subject = min({*now} ^ {*self._value})
        return _WORDS[self._read].format(subject)
