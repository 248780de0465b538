"""One row of a terminal's cells."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from scrimmage.terminals.pens import PLAIN, Pen

SECOND_HALF = ""
"""The cell after a wide character."""


class Span(NamedTuple):
    text: str
    pen: Pen
    cells: int


class Line(NamedTuple):
    """A row as it was at one moment."""

    spans: list[Span]
    seconds: float
    """When it last changed."""
    goes_on: bool
    """Whether the next row holds the rest of it."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def cells_for(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


class Row:
    """It holds no cells past the last that was written."""

    def __init__(self) -> None:
        self.characters: list[str] = []
        self.pens: list[Pen] = []
        self.goes_on = False
        self.is_told = False
        """Whether it is in the transcript as it now stands."""
        self._seconds = 0.0
        self._spans: list[Span] | None = []

    def replace(self, start: int, stop: int, characters: list[str], pen: Pen, seconds: float) -> None:
        """As in a slice, there may be more or fewer characters than they replace."""
        cells = self.characters
        if (gap := start - len(cells)) > 0:
            cells += [" "] * gap
            self.pens += [PLAIN] * gap
        for edge in (start, stop):
            if 0 < edge < len(cells) and cells[edge] == SECOND_HALF:  # Half of a character cannot stay.
                cells[edge - 1 : edge + 1] = "  "
        cells[start:stop] = characters
        self.pens[start:stop] = [pen] * len(characters)
        self._changed(seconds)

    def add_mark(self, column: int, mark: str, seconds: float) -> None:
        """An accent, or the like, for the character that ends in this column."""
        if 0 <= column < len(self.characters):
            if column and self.characters[column] == SECOND_HALF:
                column -= 1
            self.characters[column] += mark
            self._changed(seconds)

    def line(self) -> Line:
        if self._spans is None:
            self._spans = self._grouped()
        return Line(self._spans, self._seconds, self.goes_on)

    def _changed(self, seconds: float) -> None:
        self._seconds = seconds
        self._spans = None
        self.is_told = False

    def _grouped(self) -> list[Span]:
        end = len(self.characters)
        while end and not self.goes_on and self.characters[end - 1] == " " and self.pens[end - 1] == PLAIN:
            end -= 1
        spans: list[Span] = []
        start = 0
        for pen, cells in groupby(self.pens[:end]):
            size = len(list(cells))
            spans += _spans(self.characters[start : start + size], pen)
            start += size
        return spans


def _spans(cells: list[str], pen: Pen) -> Iterator[Span]:
    """A wide character has a span to itself, since few fonts make it just two cells wide."""
    start = 0
    for _ in range(cells.count(SECOND_HALF)):
        wide = cells.index(SECOND_HALF, start) - 1
        if start < wide:
            yield Span("".join(cells[start:wide]), pen, wide - start)
        yield Span(cells[wide], pen, 2)
        start = wide + 2
    if start < len(cells):
        yield Span("".join(cells[start:]), pen, len(cells) - start)
