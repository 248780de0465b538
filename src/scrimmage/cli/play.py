"""`scrimmage play`: a run's terminal recordings, one agent's or all of them interleaved."""

import argparse
import heapq
import os
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.spec import nearest
from scrimmage.terminals import casts
from scrimmage.text.terminal import printable

LONGEST_PAUSE_SECONDS = 2.0
_COLOUR = re.compile(r"(\x1b\[[0-9;]*m)")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("--agent", metavar="NAME", help="play only this agent's terminal")
    parser.add_argument(
        "--speed", metavar="N", type=float, default=1.0, help="2 is twice as fast; into a pipe, no pauses"
    )


def main(options: argparse.Namespace) -> int:
    if not options.speed > 0:
        raise UsageError("--speed must be more than 0")
    run = RunFolder.find(options.run)
    if not (files := casts.cast_files(run)):
        raise UsageError(f"{run.path} has no recordings; add `terminals: true` to the scenario, and run it again")
    if options.agent:
        if options.agent not in files:
            raise UsageError(f'no agent of this run is called "{options.agent}"; {nearest(options.agent, files)}')
        labels = {options.agent: ""}
    else:
        labels = {name: f"{printable(name):<{max(map(len, files))}} │ " for name in files}
    watched, shown = sys.stdout.isatty(), 0.0
    coloured = watched and not os.environ.get("NO_COLOR")
    recordings = [_labelled(files[name], label, coloured) for name, label in labels.items()]
    for seconds, text in heapq.merge(*recordings, key=lambda frame: frame[0]):
        if watched and seconds > shown:
            time.sleep(min((seconds - shown) / options.speed, LONGEST_PAUSE_SECONDS))
        shown = seconds
        print(text, end="", flush=watched)
    return PASSED


def _labelled(file: Path, label: str, coloured: bool) -> Iterator[tuple[float, str]]:
    for seconds, text in casts.frames(file):
        # A run may come from somebody else, so colours are the only escapes that reach the terminal.
        pieces = _COLOUR.split(text)
        safe = "".join(piece * coloured if place % 2 else printable(piece) for place, piece in enumerate(pieces))
        yield seconds, "".join(label + line for line in safe.splitlines(keepends=True))
