"""Finds the stack traces that are not Python's tracebacks in what a process printed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scrimmage.text.terminal import plain

_MAX_LINES = 30
_MESSAGE_LINES = 10


class _Shape(NamedTuple):
    sign: str
    """The first line that only a stack trace has."""
    rest: str
    """The lines that may follow it."""
    opening: str = ""
    """The line, a little above the sign, with which it begins."""


_SHAPES = (
    # JavaScript, the JVM and .NET.
    _Shape(
        r"[ \t]+at .*(:\d+:\d+\)?( \{)?|\.\w+:\d+\)|\(Native Method\)|\(Unknown Source\)|:line \d+)$",
        r"\s+(at |\.\.\. \d+|\[cause\]|Suppressed:)|Caused by:",
        opening=r"\S*(Error|Exception)\b|Unhandled exception",
    ),
    # Go.
    _Shape(r"goroutine \d+ .*\[.*\]:$", r"\t|\S+\(.*\)$|created by ", opening=r"panic: |fatal error: "),
    # Rust.
    _Shape(r"thread '.*' .*panicked at ", r"(?!note: |thread ').+"),
    # Ruby.
    _Shape(r"\S+:\d+:in [`'].*\(\S+\)$", r"\s+from "),
    # Python, for a script that does not compile, and for a crash of the interpreter.
    _Shape(r'  File ".*", line \d+$', r"    |(Syntax|Indentation|Tab)Error"),
    _Shape(r"Fatal Python error: ", r"$|(Current t|T)hread |  File "),
)
_SIGN = re.compile("|".join(f"(?P<shape{number}>{shape.sign})" for number, shape in enumerate(_SHAPES)))


def stack_traces_in(text: str) -> Iterator[str]:
    """Each from its message down, and without the outer frames of a long one."""
    lines = plain(text).splitlines()
    end = 0
    for place, line in enumerate(lines):
        found = _SIGN.match(line)
        if found is None or place < end:
            continue
        shape = _SHAPES[int(str(found.lastgroup).removeprefix("shape"))]
        start = _start(shape, lines, place, earliest=max(end, place - _MESSAGE_LINES))
        end = _end(shape, lines, place)
        shown = lines[start:end]
        if len(shown) > _MAX_LINES:
            shown = [*shown[:_MAX_LINES], "…"]
        yield "\n".join(shown).strip("\n")


def _start(shape: _Shape, lines: list[str], sign: int, earliest: int) -> int:
    if not shape.opening:
        return sign
    openings = [place for place in range(earliest, sign) if re.match(shape.opening, lines[place])]
    return max(openings, default=max(earliest, sign - 1))


def _end(shape: _Shape, lines: list[str], sign: int) -> int:
    end = sign + 1
    while end < len(lines) and re.match(shape.rest, lines[end]):
        end += 1
    return end
