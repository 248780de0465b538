"""A table, and how it is written for a terminal, for Markdown and for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from scrimmage.text.table import aligned
from scrimmage.text.terminal import one_line, printable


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
    csv.writer(out).writerows(map(_inert, row) for row in rows)
    return out.getvalue()


def _text(table: Table) -> str:
    lines = []
    if table.rows:
        rows = [[one_line(cell) for cell in row] for row in [table.header, *table.rows]]
        numbers = set(range(len(table.header))) - set(table.words)
        lines = aligned(rows, right=numbers)
    lines += map(one_line, table.notes)
    return "\n".join([table.title, *(f"  {line}".rstrip() for line in lines), ""])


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


def _inert(cell: object) -> object:
    """A cell that a spreadsheet does not run as a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    if text.startswith("\t") or text.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{text}"
    return text
