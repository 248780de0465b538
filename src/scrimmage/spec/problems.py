"""Errors that give the place, the value and the fix."""

from collections.abc import Iterable

from msgspec import Struct

from scrimmage.errors import UsageError
from scrimmage.text.terminal import printable

_EXCERPT_WIDTH = 100


class Mark(Struct, frozen=True):
    """A place in a file. Line and column count from 0."""

    file: str
    text: str
    line: int
    column: int


class Problem(Struct, frozen=True):
    mark: Mark | None
    message: str
    fix: str = ""

    def to_data(self) -> dict[str, object]:
        """For editors and scripts, which count lines and columns from 1."""
        said: dict[str, object] = {"message": self.message, "fix": self.fix}
        if self.mark is None:
            return said
        return {"file": self.mark.file, "line": self.mark.line + 1, "column": self.mark.column + 1, **said}

    def __str__(self) -> str:
        if self.mark is None:
            return printable(f"{self.message}; {self.fix}" if self.fix else self.message)
        mark = self.mark
        lines = mark.text.split("\n")
        line = lines[min(mark.line, len(lines) - 1)].replace("\t", " ")
        start = max(0, mark.column - _EXCERPT_WIDTH + 20)
        number = str(mark.line + 1)
        indent = " " * len(printable(line[start : mark.column]))
        return printable(
            f"{mark.file}:{number}:{mark.column + 1}: {self.message}\n"
            f"  {number} | {line[start : start + _EXCERPT_WIDTH]}\n"
            f"  {' ' * len(number)} | {indent}^ {self.fix}".rstrip()
        )


class SpecError(UsageError):
    """Everything that is wrong with what was read, in the order of the file."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        # Each case of a file repeats the file's own mistakes.
        self.problems = sorted(dict.fromkeys(problems), key=_place)
        super().__init__("\n".join(map(str, self.problems)))


def _place(problem: Problem) -> tuple[str, int, int]:
    mark = problem.mark
    return (mark.file, mark.line, mark.column) if mark else ("", 0, 0)
