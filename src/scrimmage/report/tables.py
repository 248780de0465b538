"""A table, and how it is written for a terminal, for Markdown and for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from unicodedata import combining, east_asian_width

from msgspec import Struct

from scrimmage.report.style import one_line
from scrimmage.text.terminal import printable


class Table(Struct, frozen=True):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str] = []
    words: tuple[int, ...] = (0,)
    """The columns of text, which are set to the left."""


def as_text(tables: Iterable[Table]) -> str:
    return "\n".join(map(_text, tables))


def as_markdown(title: str, tables: Iterable[Table]) -> str:
    return "\n".join([f"# {title}\n", *map(_markdown, tables)])


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows([_inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return out.getvalue()


def _text(table: Table) -> str:
    rows = [[one_line(cell) for cell in row] for row in [table.header, *table.rows]] if table.rows else []
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = [table.title]
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [cell + gaps[at] if at in table.words else gaps[at] + cell for at, cell in enumerate(row)]
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return "\n".join([*lines, *(f"  {one_line(note)}" for note in table.notes), ""])


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def _markdown(table: Table) -> str:
    lines = [f"## {table.title}", ""]
    if table.rows:
        rule = ["---" if at in table.words else "---:" for at in range(len(table.header))]
        rows = [list(map(_escaped, table.header)), rule, *(list(map(_escaped, row)) for row in table.rows)]
        lines += [*(f"| {' | '.join(row)} |" for row in rows), ""]
    return "\n".join([*lines, *(f"{_escaped(note)}\n" for note in table.notes)])


def _escaped(text: str) -> str:
    """Text that no Markdown renderer takes for mark-up. An underscore inside a word is none."""
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[#>]", r"\\\g<0>", text)


def _inert(cell: str) -> str:
    """Text that a spreadsheet does not run as a formula."""
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip()[:1] in ("=", "+", "-", "@") or cell[:1] == "\t" else cell
