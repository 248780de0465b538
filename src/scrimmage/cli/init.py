"""`scrimmage init`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scrimmage.cli import FAILED, PASSED
from scrimmage.cli import program_options as program
from scrimmage.errors import UsageError
from scrimmage.search.draft.sample import program_of, write_sample
from scrimmage.spec import Invalid, seconds
from scrimmage.text.terminal import printable
from scrimmage.text.words import counted, listing


def arguments(parser: ArgumentParser) -> None:
    parser.usage = (
        "scrimmage init [options] [-- COMMAND ...]\n       scrimmage init --from TRACE [options] -- COMMAND ..."
    )
    parser.add_argument(
        "command", nargs="*", metavar="COMMAND", help="your program; without it, a sample team is written"
    )
    parser.add_argument("--file", type=Path, default="team.yaml", help="the scenario to write (default: team.yaml)")
    parser.add_argument("--timeout", default="2m", metavar="TIME", help="how long your program may run (default: 2m)")
    add = parser.add_argument_group("a test of what has happened").add_argument
    add(
        "--from",
        dest="sources",
        type=Path,
        action="extend",
        nargs="+",
        metavar="TRACE",
        help="trace files, or a stored run, which needs no COMMAND; the script gives the recorded replies",
    )
    program.add_input(add)
    add("--no-sandbox", action="store_true", help="let the recorded tool calls act on this machine as it is")


def main(options: Namespace) -> int:
    file: Path = options.file
    _refuse_existing(file, "another name")
    try:
        timeout = seconds(options.timeout)
    except Invalid as invalid:
        raise UsageError(f"--timeout: {invalid.message}; {invalid.fix}") from None
    if (options.stdin is not None or options.env or options.no_sandbox) and not (options.sources and options.command):
        raise UsageError("--stdin, --env and --no-sandbox go with --from and a command after --")
    if options.sources:
        return _from_a_recording(options, timeout)
    if options.command:
        from scrimmage.search.draft.trial import write_draft

        notes = write_draft(options.command, file, timeout)
    else:
        _refuse_existing(program_of(file), "a path in another folder")
        write_sample(file)
        notes = [f"wrote {program_of(file)}, a small sample team"]
    print(printable("\n".join([*notes, f"wrote {file}", f"next: scrimmage run {shlex.quote(str(file))}"])))
    return PASSED


def _from_a_recording(options: Namespace, timeout: float) -> int:
    from msgspec.structs import replace

    from scrimmage.report.console import Console
    from scrimmage.sandbox.availability import sandbox_problem
    from scrimmage.search.incident.drafting import draft_from
    from scrimmage.search.incident.writing import bodies_folder

    file: Path = options.file
    _refuse_existing(bodies_folder(file), "another name")
    console = Console(sys.stdout)
    given = None
    if options.command:
        given = program.scenario_of(options, timeout)
        given = replace(given, pass_env=[*given.pass_env, *program.passed_variables(options)])
        if not options.no_sandbox:
            if problem := sandbox_problem():
                fix = "to let them act on this machine, add --no-sandbox"
                raise UsageError(f"the recorded tool calls will really run, and there is no sandbox: {problem}; {fix}")
            given = replace(given, isolation="sandbox")
    draft = draft_from(options.sources, given, file, console.status)

    lines = [f"wrote {file}, from {counted(draft.calls, 'recorded model call')}"]
    if draft.scenario.agents:
        lines[0] += f" by {listing(list(draft.scenario.agents))}"
    lines += [f"  - {gap}" for gap in draft.gaps]
    if result := draft.result:
        by_check = {failure.check: failure for failure in reversed(result.failures)}
        how = "made every recorded model call" if draft.is_faithful else "went another way"
        lines.append(f"the program {how}, and the test {'passes' if result.status == 'PASS' else 'fails'}")
        lines += [f"  {failure.check}: {failure.message.splitlines()[0]}" for failure in by_check.values()]
        lines.append(f"to see the run: scrimmage show {shlex.quote(result.dir)}")
        lines.append(f"next: scrimmage run {shlex.quote(str(file))}; explore and hunt search around it")
    for line in lines:
        console.line(printable(line))
    return PASSED if draft.is_faithful else FAILED


def _refuse_existing(path: Path, other: str) -> None:
    if path.exists():
        raise UsageError(f"{path} already exists; give --file {other}, or draft from it: scrimmage init -- COMMAND")
