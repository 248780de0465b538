"""A recording as the page plays it: for each moment, the lines that changed. The page follows no cursor itself."""

from collections import deque
from pathlib import Path
from typing import Any

from scrimmage.sandbox.pseudo_terminal import LARGEST
from scrimmage.terminals import casts
from scrimmage.terminals.casts import Frame
from scrimmage.terminals.emulator import Emulator
from scrimmage.terminals.rows import Span

FILM_CHARACTERS = 1_000_000
"""How much of the end of each recording is in the page."""


def film(file: Path) -> dict[str, Any]:
    """A frame is its time, the numbers of its first line and of that past its last, and the lines that changed."""
    header = casts.read_header(file)
    window = header.window
    if header.source == "events":
        window = window._replace(columns=LARGEST)  # The page wraps these to fit.
    emulator = Emulator(window)
    kept, left_out = _end_of(file)
    frames = []
    top = 0
    on_screen: dict[int, list[Span]] = {}
    for frame in kept:
        emulator.write(*frame)
        lines = dict(enumerate((line.spans for line in emulator.scrolled + emulator.used_lines()), top))
        changes = [(number, spans) for number, spans in lines.items() if on_screen.get(number) != spans]
        end = top + len(lines)
        top += len(emulator.scrolled)
        frames.append((frame.seconds, top if emulator.is_full_screen else 0, end, changes))
        on_screen = lines
        emulator.scrolled.clear()
        emulator.told.clear()

    caption = casts.CAPTIONS[header.source]
    if left_out:
        caption += f"; only its end is here, and all of it in {file.name}"
    columns = None if header.source == "events" else window.columns
    return {"caption": caption, "columns": columns, "frames": frames}


def _end_of(file: Path) -> tuple[deque[Frame], bool]:
    """And whether anything was left out."""
    kept = deque[Frame]()
    size = 0
    left_out = False
    for frame in casts.frames(file):
        kept.append(frame)
        size += len(frame.text)
        while size > FILM_CHARACTERS and len(kept) > 1:
            size -= len(kept.popleft().text)
            left_out = True
    return kept, left_out
