"""Plays a stored run's recordings: one as it was shown, or the lines of all of them interleaved."""

import heapq
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.spec import nearest
from scrimmage.terminals import casts
from scrimmage.terminals.casts import Frame
from scrimmage.terminals.codes import SECOND_SCREEN, Code, CodeReader
from scrimmage.terminals.emulator import DRAWING_CODES, Emulator
from scrimmage.terminals.rows import Line
from scrimmage.text.terminal import printable

LONGEST_PAUSE_SECONDS = 2.0
_COLOUR = re.compile(r"(\x1b\[[0-9;]*m)")
_BARE_LINE_FEED = re.compile(r"(?<!\r)\n")
"""By this a full-screen program goes straight down, and the user's terminal would put a CR before it."""
_DRAWING_MODES = {"\x1b[": {4}, "\x1b[?": {7, 25, *SECOND_SCREEN}}
"""Inserting; wrapping, and showing the cursor."""


def chosen_files(run: RunFolder, name: str | None) -> dict[str, Path]:
    files = casts.cast_files(run)
    if not files:
        raise UsageError(f"{run.path} has no recordings; {_why_none(run)}")
    if not name:
        return files
    if name not in files:
        raise UsageError(f'no recording of this run is called "{name}"; {nearest(name, files)}')
    return {name: files[name]}


def interleaved(files: Mapping[str, Path], *, labelled: bool, coloured: bool) -> Iterator[Frame]:
    """Whole lines, in order of time."""
    width = max(map(len, files))
    recordings = []
    for name, file in files.items():
        label = f"{printable(name):<{width}} │ " if labelled else ""
        recordings.append(_labelled(file, label, coloured))
    return heapq.merge(*recordings, key=lambda frame: frame.seconds)


def as_shown(file: Path, coloured: bool) -> Iterator[Frame]:
    """A run may come from somebody else, so only the codes that draw reach the terminal."""
    reader = CodeReader()
    for seconds, text in casts.frames(file):
        drawing = "".join(_drawing(code, coloured) for code in reader.read(text))
        yield Frame(seconds, _BARE_LINE_FEED.sub("\x1bD", drawing))


def paced(frames: Iterable[Frame], speed: float) -> Iterator[Frame]:
    """Each frame when it is due."""
    shown = 0.0
    for frame in frames:
        if frame.seconds > shown:
            time.sleep(min((frame.seconds - shown) / speed, LONGEST_PAUSE_SECONDS))
        shown = frame.seconds
        yield frame


def _why_none(run: RunFolder) -> str:
    if run.scenario.exists() and re.search(rb'"terminals": ?(true|"pipes")', run.scenario.read_bytes()):
        return "its scenario asks for them, but nothing was shown, or the release that ran it recorded only agents"
    return "add `terminals: true` to the scenario, and run it again"


def _drawing(code: Code, coloured: bool) -> str:
    if code.name not in DRAWING_CODES or (code.name == "\x1b[m" and not coloured):
        return ""
    if code.name.endswith(("h", "l")):
        modes = _DRAWING_MODES[code.name[:-1]]
        return "".join(str(Code(code.name, str(mode))) for mode in code.numbers if mode in modes)
    if code.name == "\x1bc":  # A reset would also empty the user's own scrollback, as `ESC [ 3 J` would.
        return "\x1b[0m\x1b[r\x1b[2J"
    if code.name == "\x1b[J" and code.numbers[0] > 2:
        return ""
    return str(code)


def _labelled(file: Path, label: str, coloured: bool) -> Iterator[Frame]:
    read = _drawn_lines if casts.read_header(file).source == "events" else _transcript
    for seconds, text in read(file, coloured):
        yield Frame(seconds, "".join(label + line for line in text.splitlines(keepends=True)))


def _drawn_lines(file: Path, coloured: bool) -> Iterator[Frame]:
    """Colours are the only codes that Scrimmage draws with, so any other is spelt out."""
    for seconds, text in casts.frames(file):
        pieces = []
        for piece in _COLOUR.split(text.replace("\r\n", "\n")):
            if not _COLOUR.fullmatch(piece):
                pieces.append(printable(piece))
            elif coloured:
                pieces.append(piece)
        yield Frame(seconds, "".join(pieces))


def _transcript(file: Path, coloured: bool) -> Iterator[Frame]:
    """Each line once and unwrapped, as the program left it: so a progress bar is there as it ended."""
    seconds = 0.0
    pieces: list[str] = []
    for line in _lines_left(file):
        seconds = max(seconds, line.seconds)
        pieces += [span.pen.paint(span.text) if coloured else span.text for span in line.spans]
        if not line.goes_on:
            yield Frame(seconds, "".join(pieces) + "\n")
            pieces = []
    if pieces:
        yield Frame(seconds, "".join(pieces) + "\n")


def _lines_left(file: Path) -> Iterator[Line]:
    emulator = Emulator(casts.read_header(file).window)
    for frame in casts.frames(file):
        emulator.write(*frame)
        yield from emulator.told
        emulator.told.clear()
        emulator.scrolled.clear()
    emulator.tell_screen()
    yield from emulator.told
