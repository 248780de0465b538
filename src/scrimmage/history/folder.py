"""The files of one stored run."""

import os
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from scrimmage.errors import UsageError


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @classmethod
    def find(cls, path: str | Path) -> "RunFolder":
        """The one run that a user means by a run's folder, a file in it, or a folder above it."""
        folder = Path(path).parent if Path(path).is_file() else path
        found = cls.under(folder)
        if len(found) > 1:
            raise UsageError(f"{path} holds {len(found)} runs; name one, such as {found[0].path}")
        if not found:
            raise UsageError(f"{path} holds no run: there is no history.jsonl in or under it")
        return found[0]

    @classmethod
    def under(cls, path: str | Path) -> list["RunFolder"]:
        """Every run in or under `path`, by name."""
        if not os.path.exists(path):
            raise UsageError(f"{path} does not exist")
        found = []
        for folder, children, files in os.walk(path):
            children.sort()
            if "history.jsonl" in files:
                found.append(cls(folder))
                children.clear()  # A kept workspace may hold runs of its own.
        return found

    @cached_property
    def history(self) -> Path:
        return self.path / "history.jsonl"

    @property
    def content(self) -> Path:
        return self.path / "content.jsonl"

    @property
    def scenario(self) -> Path:
        return self.path / "scenario.json"

    @property
    def result(self) -> Path:
        return self.path / "result.json"

    @property
    def cassette(self) -> Path:
        """What real models and hosts answered, if any was asked."""
        return self.path / "cassette.json"

    def log(self, process: str, stream: str) -> Path:
        return self.path / f"{quote(process, safe=' ')[:200]}.{stream}.log"


def check_format(found: object, known: int, what: object) -> None:
    """Refuses a stored file whose format version this release cannot read."""
    if not isinstance(found, int) or found < 1:
        raise UsageError(f"{what} has no format version, so Scrimmage did not write it")
    if found > known:
        raise UsageError(f"{what} has format {found}, and this Scrimmage reads up to format {known}; upgrade it")
