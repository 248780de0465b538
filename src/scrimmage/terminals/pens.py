"""The colours and styles that a terminal writes in."""

from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from scrimmage.terminals.codes import number

_STYLES = (1, 2, 3, 4, 7, 8, 9)
_ENDS_STYLES = {22: (1, 2), 23: (3,), 24: (4,), 27: (7,), 28: (8,), 29: (9,)}
_MIXED_COLOURS = (38, 48, 58)
_PARTS_OF_A_MIX = {5: 1, 2: 3}
"""One of 256 colours; or red, green and blue."""


class Pen(NamedTuple):
    """Each field holds the numbers that set it, such as (31,) or (38, 5, 208)."""

    styles: tuple[int, ...] = ()
    colour: tuple[int, ...] = ()
    background: tuple[int, ...] = ()

    def paint(self, text: str) -> str:
        if self == PLAIN:
            return text
        return f"\x1b[{';'.join(map(str, self.styles + self.colour + self.background))}m{text}\x1b[0m"


PLAIN = Pen()


@lru_cache(4096)
def restyled(pen: Pen, arguments: str) -> Pen:
    """After the code `ESC [ arguments m`."""
    parts = iter(arguments.split(";"))
    for part in parts:
        setting = [number(digits) for digits in part.split(":")]
        if setting[0] in _MIXED_COLOURS and len(setting) == 1:
            kind = number(next(parts, ""))
            setting += [kind, *map(number, islice(parts, _PARTS_OF_A_MIX.get(kind, 0)))]
        elif setting[0] in _MIXED_COLOURS and len(setting) == 6:
            del setting[2]  # The colour space.
        pen = _with(pen, tuple(setting))
    return pen


def _with(pen: Pen, setting: tuple[int, ...]) -> Pen:
    code = 24 if setting == (4, 0) else setting[0]
    if code == 0:
        return PLAIN
    if code in _STYLES:
        return pen._replace(styles=tuple(sorted({*pen.styles, code})))
    if code in _ENDS_STYLES:
        return pen._replace(styles=tuple(style for style in pen.styles if style not in _ENDS_STYLES[code]))
    colour = () if code in (39, 49) else setting
    if code // 10 in (3, 9):
        return pen._replace(colour=colour)
    if code // 10 in (4, 10):
        return pen._replace(background=colour)
    return pen
