"""The options of the commands that take a program after --."""

import os
import shutil
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from scrimmage.errors import UsageError

if TYPE_CHECKING:
    from scrimmage.scenario.model import Scenario


def add_input(add: Callable[..., object]) -> None:
    add("--stdin", metavar="TEXT", help="what COMMAND reads")
    add(
        "--env",
        type=_variable,
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="give it a variable, by default with your own value; may be repeated",
    )


def scenario_of(options: Namespace, timeout: float) -> "Scenario":
    from scrimmage.search.command import scenario_for

    program = options.command[0]
    if " " not in program and not shutil.which(program):  # With a space, it is meant for a shell.
        hint = "; put env before it, or use --env" if "=" in program else ""
        raise UsageError(f"there is no program called {program}{hint}")
    return scenario_for(options.command, options.stdin, given_variables(options), timeout)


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
