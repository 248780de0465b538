"""`scrimmage init`."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import PASSED
from scrimmage.errors import UsageError
from scrimmage.spec import Invalid, seconds
from scrimmage.text.terminal import printable

DEMO_TEAM = Path(__file__).parent / "demo_team"


def arguments(parser: ArgumentParser) -> None:
    parser.usage = "scrimmage init [--file FILE] [--timeout TIME] [-- COMMAND ...]"
    parser.add_argument(
        "command", nargs="*", metavar="COMMAND", help="your program; without it, a sample team is written"
    )
    parser.add_argument("--file", type=Path, default="team.yaml", help="the scenario to write (default: team.yaml)")
    parser.add_argument("--timeout", default="2m", metavar="TIME", help="how long your program may run (default: 2m)")


def main(options: Namespace) -> int:
    file: Path = options.file
    program = file.with_name("team.py")
    for path in [file] if options.command else [file, program]:
        if path.exists():
            other = "another name" if path is file else "a path in another folder"
            raise UsageError(f"{path} already exists; give --file {other}, or draft from it: scrimmage init -- COMMAND")
    try:
        timeout = seconds(options.timeout)
    except Invalid as invalid:
        raise UsageError(f"--timeout: {invalid.message}; {invalid.fix}") from None
    file.parent.mkdir(parents=True, exist_ok=True)
    if options.command:
        from scrimmage.search.draft.trial import draft

        text, notes = draft(options.command, file.parent, timeout)
    else:
        program.write_bytes((DEMO_TEAM / "team.py").read_bytes())
        text, notes = (DEMO_TEAM / "team.yaml").read_text(), [f"wrote {program}, a small sample team"]
    file.write_text(text, encoding="utf-8")
    print(printable("\n".join([*notes, f"wrote {file}", f"next: scrimmage run {shlex.quote(str(file))}"])))
    return PASSED
