"""Colour and measures for a terminal."""

import os
from typing import TextIO

from scrimmage.text.terminal import printable

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
STATUS_COLOURS = {
    "PASS": "green",
    "FAIL": "red",
    "TIMEOUT": "red",
    "ERROR": "magenta",
    "SKIP": "yellow",
    "FLAKY": "yellow",
}


class Style:
    """Everything that is shown passes through a call of this, so that nobody's text can drive the terminal."""

    def __init__(self, colour: bool = False, width: int = 160) -> None:
        self.colour = colour
        self.width = width

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        """Honours NO_COLOR and FORCE_COLOR."""
        terminal = is_terminal(stream)
        forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
        colour = (terminal or forced) and not os.environ.get("NO_COLOR")
        if not terminal:
            return cls(colour)
        return cls(colour, os.get_terminal_size(stream.fileno()).columns or 80)

    def __call__(self, text: str, *looks: str) -> str:
        text = printable(text)
        if not (self.colour and text and any(looks)):
            return text
        return f"\x1b[{';'.join(str(_CODES[look]) for look in looks if look)}m{text}\x1b[0m"


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def elapsed(milliseconds: float) -> str:
    if milliseconds < 1000:
        return f"{milliseconds:.0f}ms"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes}m{seconds:02}s" if minutes else f"{milliseconds / 1000:.1f}s"
