"""Names in plots. They stand beside the axes, where none can print over another, and each has its own mark."""

import logging
from collections import Counter
from collections.abc import Sequence
from math import cos, dist, sin, tau
from os.path import commonprefix
from textwrap import fill
from typing import Any

from scrimmage.text.terminal import one_line

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]  # Okabe and Ito's, for any eyes.
_SHAPES = "os^Dv<>pPX*h"
MOST_MARKS = len(_SHAPES)

_WIDE_FONTS = ("Noto Sans CJK JP", "Droid Sans Fallback", "WenQuanYi Zen Hei", "Arial Unicode MS")
"""Common on Linux or macOS, and with scripts that matplotlib's own font lacks."""
_NEAR = 0.025
"""About a mark's size, as a share of the axes."""
_MARK_POINTS = 14
"""A mark and a gap."""
_COLUMNS = 40
_LONGEST = 72
_HEAD = 28
_KEY_INCHES = 2.5
_LINE_INCHES = 0.16
_MARGIN_INCHES = 1.4


def draw_marks(axes: Any, spots: Sequence[Sequence[float]], width: float = 1) -> list[Any]:
    """A mark for each. Those that would cover each other stand in a ring, each with a line to its spot.

    The axes span about `width` by 1.
    """
    from matplotlib.transforms import offset_copy

    scaled = [(x / width, y) for x, y in spots]
    crowds: dict[int, list[int]] = {}
    for place, spot in enumerate(scaled):
        first = next((other for other in crowds if dist(scaled[other], spot) < _NEAR), place)
        crowds.setdefault(first, []).append(place)
    marks = {}
    for crowd in crowds.values():
        radius = max(_MARK_POINTS, len(crowd) * _MARK_POINTS / tau) if len(crowd) > 1 else 0
        for turn, place in enumerate(crowd):
            angle = tau * (turn / len(crowd) + 1 / 8)  # Askew, to keep off the whiskers.
            shift = (radius * cos(angle), radius * sin(angle))
            moved = offset_copy(axes.transData, axes.figure, *shift, units="points")
            [marks[place]] = axes.plot(*spots[place], transform=moved, clip_on=False, **mark(place))
            if radius:
                line = {"arrowstyle": "-", "color": mark(place)["color"], "shrinkA": 5, "shrinkB": 0}
                axes.annotate("", spots[place], shift, textcoords="offset points", arrowprops=line)
    return [marks[place] for place in range(len(spots))]


def font_families() -> list[str]:
    """A letter is taken from the first of these that has it."""
    from matplotlib import font_manager, rcParams

    logging.getLogger(font_manager.__name__).setLevel(logging.ERROR)  # It would complain of each that has no bold.
    installed = font_manager.get_font_names()
    return [*rcParams["font.family"], *(name for name in _WIDE_FONTS if name in installed)]


def mark(place: int) -> dict[str, Any]:
    """Hollow, so that lines show through."""
    return {
        "marker": _SHAPES[place],
        "color": COLOURS[place % len(COLOURS)],
        "markersize": 9,
        "markerfacecolor": "none",
        "markeredgewidth": 1.6,
        "linestyle": "none",
        "zorder": 3,
    }


def labels(names: Sequence[str]) -> list[str]:
    """Each of a few lines at most. Those that are the same are numbered."""
    whole = [one_line(name) for name in names]
    short = [_distinct(name, whole) for name in whole]
    alike = Counter(short)
    seen = Counter[str]()
    texts = []
    for text in short:
        seen[text] += 1
        if alike[text] > 1:
            text = f"{text} #{seen[text]}"
        texts.append(fill(text, _COLUMNS))
    return texts


def add_key(figure: Any, entries: Sequence[tuple[Any, str]]) -> None:
    """A legend of these artists and texts, for which the figure grows."""
    artists, texts = zip(*entries, strict=True)
    legend = figure.legend(artists, ["."] * len(texts), loc="outside right center", labelspacing=1)
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set_text(text)  # Afterwards, since a legend may hide what starts with an underscore.
    figure.set_figwidth(figure.get_figwidth() + _KEY_INCHES)
    make_room(figure, sum(text.count("\n") + 2 for text in texts))


def make_room(figure: Any, lines: int) -> None:
    """For so many lines of labels, one below the other."""
    figure.set_figheight(max(figure.get_figheight(), _MARGIN_INCHES + _LINE_INCHES * lines))


def _distinct(name: str, names: list[str]) -> str:
    """Shortened, so that what tells it from the others stays."""
    short = _shortened(name)
    alike = {other for other in names if _shortened(other) == short}
    if len(alike) == 1:
        return short
    differs_at = len(commonprefix(list(alike)))  # noqa: RUF071  # These are no paths.
    kept = _HEAD // 4
    return _shortened(f"{name[:kept]}…{name[differs_at - kept :]}")


def _shortened(name: str) -> str:
    if len(name) <= _LONGEST:
        return name
    tail = _LONGEST - _HEAD - 1
    return f"{name[:_HEAD]}…{name[-tail:]}"
