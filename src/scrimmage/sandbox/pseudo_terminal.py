"""A terminal for a process to write to, or to read from as well.

It is never the process's controlling terminal, so no hang-up ends the processes that a program leaves behind.
"""

import os
import termios
from collections.abc import Mapping
from typing import NamedTuple, Self

TERMINAL_VARIABLES = {"TERM": "xterm-256color", "PAGER": "cat", "GIT_PAGER": "cat"}
"""Below the scenario's own. A pager would wait for a key."""
LARGEST = 1000


class Window(NamedTuple):
    """By default the size that programs assume without a terminal, so that they break their lines alike on one."""

    columns: int = 80
    lines: int = 24

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> Self:
        """Programs believe COLUMNS and LINES over the terminal, and ignore them unless they are a size."""
        sizes = {}
        for field in cls._fields:
            written = variables.get(field.upper(), "")
            if written.isdecimal() and float(written) > 0:
                sizes[field] = int(min(float(written), LARGEST))
        return cls(**sizes)


def open_terminal(window: Window) -> tuple[int, int]:
    """The end to read and the end to write, as `os.pipe` gives them. Raises OSError.

    The second cannot be read from, so a prompt gets the end of its input, as it does with a pipe.
    """
    read_end, both_ways = os.openpty()
    try:
        termios.tcsetwinsize(both_ways, (window.lines, window.columns))
        return read_end, os.open(os.ttyname(both_ways), os.O_WRONLY | os.O_NOCTTY)
    except OSError:
        os.close(read_end)
        raise
    finally:
        os.close(both_ways)


def open_two_way_terminal(window: Window) -> tuple[int, int]:
    """Our end and the program's. Raises OSError."""
    ours, its = os.openpty()
    termios.tcsetwinsize(its, (window.lines, window.columns))
    return ours, its
