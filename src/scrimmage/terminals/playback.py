"""Plays a stored run's terminal recordings: one agent's, or all of them interleaved."""

import heapq
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.spec import nearest
from scrimmage.terminals import casts
from scrimmage.text.terminal import printable

LONGEST_PAUSE_SECONDS = 2.0
_COLOUR = re.compile(r"(\x1b\[[0-9;]*m)")


class Frame(NamedTuple):
    seconds: float
    text: str


def frames_of(run: RunFolder, agent: str | None, coloured: bool) -> Iterator[Frame]:
    """In order of time. Unless one agent is named, each line says whose it is."""
    files = casts.cast_files(run)
    if not files:
        raise UsageError(f"{run.path} has no recordings; add `terminals: true` to the scenario, and run it again")
    if agent:
        if agent not in files:
            raise UsageError(f'no agent of this run is called "{agent}"; {nearest(agent, files)}')
        return _labelled(files[agent], "", coloured)
    width = max(map(len, files))
    recordings = [_labelled(file, f"{printable(name):<{width}} │ ", coloured) for name, file in files.items()]
    return heapq.merge(*recordings, key=lambda frame: frame.seconds)


def paced(frames: Iterable[Frame], speed: float) -> Iterator[Frame]:
    """Each frame when it is due."""
    shown = 0.0
    for frame in frames:
        if frame.seconds > shown:
            time.sleep(min((frame.seconds - shown) / speed, LONGEST_PAUSE_SECONDS))
        shown = frame.seconds
        yield frame


def _labelled(file: Path, label: str, coloured: bool) -> Iterator[Frame]:
    for seconds, text in casts.frames(file):
        lines = _safe(text, coloured).splitlines(keepends=True)
        yield Frame(seconds, "".join(label + line for line in lines))


def _safe(text: str, coloured: bool) -> str:
    """A run may come from somebody else, so colours are the only escapes that reach the terminal."""
    pieces = []
    for piece in _COLOUR.split(text):
        if not _COLOUR.fullmatch(piece):
            pieces.append(printable(piece))
        elif coloured:
            pieces.append(piece)
    return "".join(pieces)
