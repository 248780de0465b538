"""Faults on a team's files."""

from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from scrimmage.exchange.faults.injection import Record
from scrimmage.exchange.faults.strikes import Strike
from scrimmage.spec import Context, Invalid, Problems

if TYPE_CHECKING:
    from scrimmage.exchange.faults.machine import Machine

_STRAY_BYTES = b"\x00\xff\xfe"


class CorruptFile(Strike, frozen=True):
    story = "{target} was corrupted{at}"
    sweepable = False

    path: str | None = None
    """For corrupt_file: a file in the workspace. `*` is a wildcard."""
    content: str | None = None
    """For corrupt_file: what the file holds afterwards. Unless said, its first half and some stray bytes."""

    def missing(self) -> Invalid | None:
        return None if self.path else Invalid("corrupt_file needs a file", "add path", ["do"])

    def problems(self, context: Context) -> Problems:
        yield from super().problems(context)
        if not self.path:
            return
        path = PurePosixPath(self.path)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            yield Invalid(f"{self.path} is not a file in the workspace", "give a path from the workspace", ["path"])
        elif any("**" in part and part != "**" for part in path.parts):
            yield Invalid("** stands only for whole folders", "write **/*.json, or a single *", ["path"])

    @property
    def target(self) -> str | None:
        return self.path

    def strike(self, machine: "Machine", agent: str | None, record: Record) -> bool:
        workspace = machine.workspace.resolve()
        files = self._files_in(workspace)
        for file in files:
            record(path=str(file.relative_to(workspace)))
            try:
                self._corrupt(file)
            except OSError as error:
                machine.log.fail("faults_fired", f"cannot corrupt {file.name}: {error.strerror}")
        return bool(files)

    def _files_in(self, workspace: Path) -> list[Path]:
        assert self.path
        literal = workspace / self.path
        found = [literal] if literal.exists() else sorted(workspace.glob(self.path))
        # A link may lead to one of the user's own files.
        return [file for file in found if file.is_file() and file.resolve().is_relative_to(workspace)]

    def _corrupt(self, file: Path) -> None:
        with file.open("r+b") as opened:
            if self.content is None:
                opened.seek(file.stat().st_size // 2)
                opened.write(_STRAY_BYTES)
            else:
                opened.write(self.content.encode())
            opened.truncate()
