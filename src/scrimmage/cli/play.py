"""`scrimmage play`."""

import argparse
import os
import sys

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.terminals.playback import frames_of, paced


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("--agent", metavar="NAME", help="play only this agent's terminal")
    parser.add_argument(
        "--speed", metavar="N", type=float, default=1.0, help="2 is twice as fast; into a pipe, no pauses"
    )


def main(options: argparse.Namespace) -> int:
    if not options.speed > 0:
        raise UsageError("--speed must be more than 0")
    watched = sys.stdout.isatty()
    coloured = watched and not os.environ.get("NO_COLOR")
    frames = frames_of(RunFolder.find(options.run), options.agent, coloured)
    if watched:
        frames = paced(frames, options.speed)
    for frame in frames:
        print(frame.text, end="", flush=watched)
    return PASSED
