"""Rows of text, set in columns."""

from collections.abc import Container, Sequence
from unicodedata import combining, east_asian_width


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """A line for each row. Cells are single lines, and are set to the left unless their column is in `right`."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = []
        for column, cell in enumerate(row):
            padding = " " * (widths[column] - _width(cell))
            cells.append(padding + cell if column in right else cell + padding)
        lines.append("  ".join(cells).rstrip())
    return lines


def _width(text: str) -> int:
    """How many of a terminal's columns it takes."""
    if text.isascii():
        return len(text)
    spacing = [letter for letter in text if not combining(letter)]
    return len(spacing) + sum(east_asian_width(letter) in "WF" for letter in spacing)
