"""`scrimmage init`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.search.draft.sample import program_of, write_sample
from scrimmage.spec import Invalid, seconds
from scrimmage.text.terminal import printable


def arguments(parser: ArgumentParser) -> None:
    parser.usage = "scrimmage init [--file FILE] [--timeout TIME] [-- COMMAND ...]"
    parser.add_argument(
        "command", nargs="*", metavar="COMMAND", help="your program; without it, a sample team is written"
    )
    parser.add_argument("--file", type=Path, default="team.yaml", help="the scenario to write (default: team.yaml)")
    parser.add_argument("--timeout", default="2m", metavar="TIME", help="how long your program may run (default: 2m)")


def main(options: Namespace) -> int:
    file: Path = options.file
    _refuse_existing(file, "another name")
    if not options.command:
        _refuse_existing(program_of(file), "a path in another folder")
    try:
        timeout = seconds(options.timeout)
    except Invalid as invalid:
        raise UsageError(f"--timeout: {invalid.message}; {invalid.fix}") from None
    if options.command:
        from scrimmage.search.draft.trial import write_draft

        notes = write_draft(options.command, file, timeout)
    else:
        write_sample(file)
        notes = [f"wrote {program_of(file)}, a small sample team"]
    print(printable("\n".join([*notes, f"wrote {file}", f"next: scrimmage run {shlex.quote(str(file))}"])))
    return PASSED


def _refuse_existing(path: Path, other: str) -> None:
    if path.exists():
        raise UsageError(f"{path} already exists; give --file {other}, or draft from it: scrimmage init -- COMMAND")
