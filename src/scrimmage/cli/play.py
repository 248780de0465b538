"""`scrimmage play`."""

import argparse
import os
import sys
from pathlib import Path

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.terminals.casts import CAPTIONS, read_header
from scrimmage.terminals.codes import Leftovers
from scrimmage.terminals.playback import as_shown, chosen_files, interleaved, paced
from scrimmage.text.terminal import printable


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("--agent", metavar="NAME", help="play only this agent, service or program (main)")
    parser.add_argument(
        "--speed", metavar="N", type=float, default=1.0, help="2 is twice as fast; into a pipe, no pauses"
    )


def main(options: argparse.Namespace) -> int:
    if not options.speed > 0:
        raise UsageError("--speed must be more than 0")
    watched = sys.stdout.isatty()
    coloured = watched and not os.environ.get("NO_COLOR")
    files = chosen_files(RunFolder.find(options.run), options.agent)
    sources = {name: read_header(file).source for name, file in files.items()}
    for source, caption in CAPTIONS.items():
        if names := [printable(name) for name in files if sources[name] == source]:
            _note(f"{', '.join(names)}: {caption}")

    if watched and list(sources.values()) == ["terminal"]:
        [file] = files.values()
        _replay(file, options.speed, coloured)
        return PASSED
    if watched and "terminal" in sources.values():
        _note("these are their lines; --agent NAME plays one terminal as it moved")
    frames = interleaved(files, labelled=not options.agent, coloured=coloured)
    if watched:
        frames = paced(frames, options.speed)
    for frame in frames:
        print(frame.text, end="", flush=watched)
    return PASSED


def _replay(file: Path, speed: float, coloured: bool) -> None:
    window = read_header(file).window
    own = os.get_terminal_size()
    if 0 < own.columns < window.columns or 0 < own.lines < window.lines:
        _note(f"it was recorded at {window.columns}×{window.lines}, and may look wrong in this smaller window")
    leftovers = Leftovers()
    try:
        for frame in paced(as_shown(file, coloured), speed):
            leftovers.see(frame.text)
            print(frame.text, end="", flush=True)
    finally:
        print(leftovers.undoing(), end="", flush=True)


def _note(text: str) -> None:
    print(f"— {text}", file=sys.stderr)
