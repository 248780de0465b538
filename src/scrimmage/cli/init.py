"""`scrimmage init`."""

import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scrimmage.cli import FAILED, PASSED
from scrimmage.cli import program_options as program
from scrimmage.errors import UsageError
from scrimmage.search.draft.sample import program_of, write_sample
from scrimmage.spec import Invalid, seconds
from scrimmage.text.terminal import printable

if TYPE_CHECKING:
    from scrimmage.scenario.model import Scenario
    from scrimmage.search.draft.serving import Request

_TIMEOUT = "2m"


def arguments(parser: ArgumentParser) -> None:
    parser.usage = (
        "scrimmage init [options] -- COMMAND ...\n"
        "       scrimmage init [options] SCENARIO\n"
        "       scrimmage init --from TRACE [options] -- COMMAND ...\n"
        "       scrimmage init"
    )
    parser.description = (
        "Run your program a few times, find its team, and draft a test. If the scenario is there already, go on from "
        "its script. With no command and no scenario, write a sample team."
    )
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="your program")
    parser.add_argument("--file", type=Path, default="team.yaml", help="the scenario to write (default: team.yaml)")
    parser.add_argument("--timeout", metavar="TIME", help=f"how long your program may run (default: {_TIMEOUT})")
    add = parser.add_argument_group("the team").add_argument
    program.add_input(add)
    add(
        "--request",
        type=_request,
        action="append",
        default=[],
        metavar="'METHOD /PATH [BODY]'",
        help="how to call it, if it is a server; may be repeated",
    )
    program.add_safety(add)
    parser.add_argument_group("a test of what has happened").add_argument(
        "--from",
        dest="sources",
        type=Path,
        action="extend",
        nargs="+",
        metavar="TRACE",
        help="trace files, or a stored run, which needs no COMMAND; the script gives the recorded replies",
    )


def main(options: Namespace) -> int:
    try:
        timeout = seconds(options.timeout or _TIMEOUT)
    except Invalid as invalid:
        raise UsageError(f"--timeout: {invalid.message}; {invalid.fix}") from None
    if options.sources:
        return _from_a_recording(options, timeout)
    if len(options.command) == 1 and options.command[0].endswith((".yaml", ".yml")) and " " not in options.command[0]:
        options.file = Path(options.command.pop())
        if not options.file.exists():
            raise UsageError(
                f"{options.file} does not exist; to draft it: scrimmage init --file {options.file} -- COMMAND"
            )
    elif not options.command and not _is_a_draft(options.file):
        return _sample(options)
    return _from_runs(options, timeout)


def _sample(options: Namespace) -> int:
    file: Path = options.file
    _refuse_existing(file, "another name")
    _refuse_existing(program_of(file), "a path in another folder")
    _refuse_program_options(options)
    write_sample(file)
    lines = [f"wrote {program_of(file)}, a small sample team", f"wrote {file}"]
    print(printable("\n".join([*lines, f"next: scrimmage run {shlex.quote(str(file))}"])))
    return PASSED


def _from_runs(options: Namespace, timeout: float) -> int:
    from scrimmage.cli.options import time_scale
    from scrimmage.report.console import Console
    from scrimmage.search.draft.account import account
    from scrimmage.search.draft.drafting import draft
    from scrimmage.search.draft.going_on import cases_of
    from scrimmage.search.draft.starts import Input
    from scrimmage.suite.harness import Harness, Settings
    from scrimmage.suite.pool import Pool
    from scrimmage.suite.store import Store

    file: Path = options.file
    options.stdin = program.input_of(options) or ""
    typed = _new_scenario(file, options) if options.command else None
    given = {"": typed} if typed and not file.exists() else cases_of(file, typed)
    file.parent.mkdir(parents=True, exist_ok=True)
    console = Console(sys.stdout)
    terms = program.terms_of(options, console, timeout)
    settings = Settings(time_scale=time_scale(Namespace(time_scale=None)))
    harness = Harness(Pool(1, adopt=True), Store(None), console, settings)
    drafted = draft(given, file, terms, Input(options.stdin, options.request), harness)
    for line in account(drafted, file):
        console.line(printable(line))
    return PASSED


def _new_scenario(file: Path, options: Namespace) -> "Scenario":
    from msgspec.structs import replace

    from scrimmage.scenario.model import Scenario

    return replace(program.scenario_of(options, Scenario().timeout, file.parent), strict=True, expected=None)


def _is_a_draft(file: Path) -> bool:
    if not file.is_file():
        return False
    from scrimmage.search.draft.writing import is_a_draft

    return is_a_draft(file.read_text(encoding="utf-8", errors="replace"))


def _from_a_recording(options: Namespace, timeout: float) -> int:
    from msgspec.structs import replace

    from scrimmage.report.console import Console
    from scrimmage.sandbox.availability import sandbox_problem
    from scrimmage.search.incident.account import account
    from scrimmage.search.incident.drafting import draft_from
    from scrimmage.search.incident.writing import bodies_folder

    file: Path = options.file
    _refuse_existing(file, "another name")
    _refuse_existing(bodies_folder(file), "another name")
    if options.request or options.allow_tool:
        raise UsageError("--request and --allow-tool do not go with --from, which repeats what was recorded")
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
    else:
        _refuse_program_options(options)
    draft = draft_from(options.sources, given, file, console.status)
    for line in account(draft, file):
        console.line(printable(line))
    return PASSED if draft.is_faithful else FAILED


def _request(text: str) -> "Request":
    from scrimmage.scenario.steps import METHODS
    from scrimmage.search.draft.serving import Request

    words = text.split(maxsplit=2)
    if len(words) < 2 or words[0].lower() not in METHODS or not words[1].startswith("/"):
        raise ArgumentTypeError(f"""expected such as 'POST /chat {{"message": "hello"}}', found "{text}\"""")
    return Request(*words)


def _refuse_program_options(options: Namespace) -> None:
    if options.stdin is not None or options.env or options.no_sandbox or options.request or options.allow_tool:
        raise UsageError("--stdin, --env, --request, --no-sandbox and --allow-tool go with a command after --")


def _refuse_existing(path: Path, other: str) -> None:
    if path.exists():
        raise UsageError(f"{path} already exists; give --file {other}, or draft from it: scrimmage init -- COMMAND")
