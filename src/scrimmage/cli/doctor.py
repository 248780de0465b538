"""`scrimmage doctor`."""

import argparse
import json
import platform

from msgspec import to_builtins

from scrimmage import __version__
from scrimmage.cli import PASSED
from scrimmage.doctor import examine
from scrimmage.text.terminal import printable

FORMAT = 1


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=30, help="for each program to answer")


def main(options: argparse.Namespace) -> int:
    findings = examine(options.timeout)
    if options.json:
        about = {"format": FORMAT, "version": __version__, "python": platform.python_version()}
        print(json.dumps(about | {"findings": to_builtins(findings)}))
        return PASSED
    print(f"scrimmage {__version__} on Python {platform.python_version()}. All of these are optional.\n")
    for found in findings:
        purpose = f"for {found.purpose}" if found.status == "missing" else ""
        detail = "; ".join(filter(None, [found.path, purpose, found.note]))
        print(printable(f"{found.name:<19}{found.status:<10}{found.version or '':<10}{detail}".rstrip()))
    return PASSED
