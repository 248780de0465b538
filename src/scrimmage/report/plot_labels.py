"""Names in plots. They stand beside the axes, where none can print over another, and each has its own mark."""

from collections import Counter
from collections.abc import Sequence
from os.path import commonprefix
from textwrap import fill
from typing import Any

from scrimmage.text.terminal import one_line

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]  # Okabe and Ito's, for any eyes.
_SHAPES = "os^Dv<>pPX*h"
MOST_MARKS = len(_SHAPES)

_COLUMNS = 40
_LONGEST = 72
_HEAD = 28
_KEY_INCHES = 2.5
_LINE_INCHES = 0.16
_MARGIN_INCHES = 1.4


def mark(place: int) -> dict[str, Any]:
    """Hollow, so that points in one spot show through each other."""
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
