"""`scrimmage export`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import PASSED
from scrimmage.report.places import place
from scrimmage.suite.exporting import FORMATS, export_run


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a stored run")
    parser.add_argument(
        "--format",
        choices=FORMATS,
        default="metrics",
        help="its metrics (the default), those in Quadracode's shape, or OpenTelemetry spans",
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="in place of stdout; for otlp, a name that ends in .pb gets protobuf"
    )


def main(options: Namespace) -> int:
    raw = export_run(options.run, options.format, options.out)
    if options.out:
        place(options.out).write_bytes(raw)
    else:
        sys.stdout.buffer.write(raw)
    return PASSED
