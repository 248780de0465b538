"""The options of the commands that take a program after --."""

import os
import select
import shutil
import stat
import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from scrimmage.errors import UsageError
from scrimmage.text.decoding import decode_text

if TYPE_CHECKING:
    from scrimmage.report.console import Console
    from scrimmage.scenario.model import Scenario
    from scrimmage.search.program.preparation import Terms

_PIPE_SECONDS = 1
"""A pipe that stays silent for so long was only inherited, as in CI."""


def add_input(add: Callable[..., object]) -> None:
    add("--stdin", metavar="TEXT", help="what COMMAND reads; or pipe it in")
    add(
        "--env",
        type=_variable,
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="give it a variable, by default with your own value; may be repeated",
    )


def add_safety(add: Callable[..., object]) -> None:
    add("--no-sandbox", action="store_true", help="run it on this machine as it is, and call only allowed tools")
    add(
        "--allow-tool",
        action="append",
        default=[],
        metavar="NAME",
        help="a tool that may be called where there is no sandbox; a glob; may be repeated",
    )


def terms_of(options: Namespace, console: "Console", timeout: float | None) -> "Terms":
    """For runs in which the model improvises. It says so if they can have no sandbox."""
    from scrimmage.sandbox.availability import sandbox_problem
    from scrimmage.search.program.preparation import Terms

    problem = None if options.no_sandbox or getattr(options, "on", None) else sandbox_problem()
    if problem:
        console.line(console.style(f"There is no sandbox, so only hand-offs and allowed tools are called: {problem}"))
    sandbox = not (options.no_sandbox or problem)
    warm = getattr(options, "warm", None)
    return Terms(sandbox, options.allow_tool, warm, timeout, given_variables(options), passed_variables(options))


def scenario_of(options: Namespace, timeout: float, folder: Path = Path()) -> "Scenario":
    """For a file in `folder`."""
    from scrimmage.search.program.command import scenario_for

    program = options.command[0]
    if " " not in program and not shutil.which(program):  # With a space, it is meant for a shell.
        hint = "; put env before it, or use --env" if "=" in program else ""
        raise UsageError(f"cannot start {program}: there is no program called {program}{hint}")
    return scenario_for(options.command, input_of(options), given_variables(options), timeout, folder)


def input_of(options: Namespace) -> str | None:
    """That of --stdin, or what was piped in."""
    given: str | None = options.stdin
    if given is not None or sys.stdin is None:
        return given
    mode = os.fstat(0).st_mode
    if (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)) and select.select([0], [], [], _PIPE_SECONDS)[0]:
        return decode_text(sys.stdin.buffer.read(), "replace") or None
    return None


def given_variables(options: Namespace) -> dict[str, str]:
    return {name: value for name, value in options.env if value is not None}


def passed_variables(options: Namespace) -> list[str]:
    """By name, so that no value of the user's is written into a file."""
    return [name for name, value in options.env if value is None]


def _variable(text: str) -> tuple[str, str | None]:
    name, has_value, value = text.partition("=")
    if not name.isidentifier():
        raise ArgumentTypeError(f'expected NAME or NAME=VALUE, found "{text}"')
    if not has_value and name not in os.environ:
        raise ArgumentTypeError(f"{name} is not set here; write {name}=VALUE")
    return name, value if has_value else None
