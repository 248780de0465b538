"""The codes that drive a terminal: read from a stream, and undone when it ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scrimmage.text.terminal import plain, printable

TEXT = "text"
SECOND_SCREEN = (47, 1047, 1049)
"""The modes by which a full-screen program gets a screen of its own."""

_CODE = re.compile(
    r"""(?x)
    (?P<text> [^\x00-\x1f\x7f-\x9f]+ )
    | \x1b\[ (?P<prefix> [<-?]* ) (?P<arguments> [0-;]* ) (?P<final> [ -/]* [@-~] )
    | \x1b [\]PX^_] [^\x07\x1b\n]* (?: \x07 | \x1b\\ )
    | (?P<unfinished> \x1b (?: \[ [0-?]{0,99} [ -/]? | [\]PX^_] [^\x07\x1b\n]{0,99999} \x1b? | [ -/]? ) \Z )
    | \x1b [ -/]* [0-~]
    | (?s: . )
    """
)
_SWITCH = re.compile(r"\x1b\[\?(?:\d+;)*(?:47|1047|1049)(?:;\d+)*([hl])")
_LEAVE_SECOND_SCREEN = "\x1b[?1049l"
_USUAL_MODES = "\x1b7\x1b[r\x1b8\x1b[0m\x1b(B\x0f\x1b[4l\x1b[?7h\x1b[?25h"
_KEPT_OF_A_LINE = 200


class Code(NamedTuple):
    name: str
    """`TEXT`, or the code without its arguments, such as `\\x1b[H`."""
    arguments: str
    """Or the text."""

    @property
    def numbers(self) -> list[int]:
        """At least one. What is left out is 0."""
        return [number(part) for part in self.arguments.split(";")]

    def __str__(self) -> str:
        if self.name == TEXT:
            return self.arguments
        return self.name[:-1] + self.arguments + self.name[-1]


def number(digits: str) -> int:
    return int(digits[:4]) if digits.isdigit() else 0


class CodeReader:
    def __init__(self) -> None:
        self._unfinished = ""

    def read(self, chunk: str) -> Iterator[Code]:
        """A code that the chunk leaves unfinished comes with the next."""
        chunk = self._unfinished + chunk
        self._unfinished = ""
        for found in _CODE.finditer(chunk):
            match found.lastgroup:
                case "text":
                    yield Code(TEXT, printable(found[0]))
                case "final":
                    yield Code(f"\x1b[{found['prefix']}{found['final']}", found["arguments"])
                case "unfinished":
                    self._unfinished = found[0]
                case _:
                    yield Code(found[0], "")


class Leftovers:
    """The state in which a program leaves its terminal, which is any if it is killed."""

    def __init__(self) -> None:
        self.open_line = ""
        """The end of its last line, unless it finished that."""
        self.is_full_screen = False
        self._has_set_modes = False

    def see(self, text: str) -> None:
        if "\x1b" in text:
            self._has_set_modes = True
            for switch in _SWITCH.findall(text):
                self.is_full_screen = switch == "h"
        _, line_end, rest = text.rpartition("\n")
        line = plain(rest) if line_end else self.open_line + plain(rest)
        self.open_line = line[-_KEPT_OF_A_LINE:]

    def undoing(self) -> str:
        """What gives the next program a fresh line on a usual terminal."""
        codes = ""
        if self.is_full_screen:
            codes += _LEAVE_SECOND_SCREEN
        if self._has_set_modes:
            codes += _USUAL_MODES
        if self.open_line.strip("\r"):
            codes += "\r\n"
        return codes
