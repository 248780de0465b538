"""A scenario for a bare command, which runs in a copy of the current folder as it would for the user."""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scrimmage.sandbox.needs import ENVIRONMENTS, SEARCH_PATHS, VARIABLE
from scrimmage.sandbox.parts import Parts, part_of
from scrimmage.scenario.model import Scenario
from scrimmage.search.program.folder_parts import parts_for
from scrimmage.spec import read
from scrimmage.text.words import slug

_SHELL_SYNTAX = re.compile(r"[$`|&;<>()*?~#\n]|^\w+=|^(exec|cd|\.) ")
_THE_RUNS_OWN = ("HOME", "TMPDIR", "PWD", "PATH")


def scenario_for(
    command: list[str], stdin: str | None, env: Mapping[str, str], timeout: float, folder: Path = Path()
) -> Scenario:
    """For a file in `folder`. `stdin` is given, and then closed."""
    keys = start_of(command, folder)
    keys |= {"id": slug(keys["name"]) or "team", "scenario_dir": os.path.abspath(folder)}
    keys |= {"env": keys.get("env", {}) | dict(env), "timeout": timeout, "expected": {}}
    if stdin:
        keys["steps"] = [{"stdin": stdin.removesuffix("\n")}]
    return read(Scenario, keys)


def start_of(command: list[str], folder: Path) -> dict[str, Any]:
    """The keys that start the command, for a scenario in `folder`."""
    here = os.path.relpath(".", folder)
    original = "${SCENARIO_DIR}" if here == "." else f"${{SCENARIO_DIR}}/{here}"
    run = _as_typed(command)
    words = run.split() if isinstance(run, str) else run
    parts = parts_for(Path.cwd(), words)
    if isinstance(run, list):
        if run[:2] == ["uv", "run"] and "".join(run[2:3]).endswith(".py") and not _has_own_dependencies(run[2]):
            run = [*run[:2], "python", *run[2:]]  # It means the same, and can start warm.
        run = [_relocated(word, parts, original) for word in run]
    mentioned = [found[1] for found in VARIABLE.finditer(" ".join(words))]
    passed = dict.fromkeys([*SEARCH_PATHS, *ENVIRONMENTS, *mentioned])
    keys = {
        "name": Path.cwd().name or "team",
        "workspace": here,
        "workspace_parts": parts,
        "run": run,
        "env": _variables(words, original),
        "pass_env": [name for name in passed if name in os.environ and name not in _THE_RUNS_OWN],
    }
    return {key: value for key, value in keys.items() if value}


def _as_typed(command: list[str]) -> str | list[str]:
    """A command that was quoted whole is meant for a shell."""
    if len(command) > 1 or " " not in command[0] or os.path.exists(command[0]):
        return command
    try:
        return command[0] if _SHELL_SYNTAX.search(command[0]) else shlex.split(command[0])
    except ValueError:
        return command[0]


def _has_own_dependencies(script: str) -> bool:
    return os.path.isfile(script) and b"# /// script" in Path(script).read_bytes()


def _relocated(word: str, parts: Parts, original: str) -> str:
    """A path leads into the copy if it can, and otherwise to the original."""
    if not os.path.exists(word):
        return word
    name = os.path.relpath(word)
    is_copied = not name.startswith("..") and part_of(name, parts) == "copy"
    if not os.path.isabs(word):
        is_path = "/" in word or name == ".."
        return f"{original}/{name}" if is_path and not is_copied else word
    if not is_copied:
        return word
    return f"./{name}" if name != "." else name


def _variables(words: list[str], original: str) -> dict[str, str]:
    """What makes up for the run's empty HOME, and for its folder's being elsewhere."""
    env: dict[str, str] = {}
    if "uv" in map(os.path.basename, words):
        env |= {"UV_NO_SYNC": "1", "UV_OFFLINE": "1"}
        project = _nearest("pyproject.toml")
        if project and "UV_PROJECT_ENVIRONMENT" not in os.environ and (project / ".venv").is_dir():
            env["UV_PROJECT_ENVIRONMENT"] = f"{original}/{os.path.relpath(project / '.venv')}"
            if project != Path.cwd():
                env["UV_PROJECT"] = f"{original}/{os.path.relpath(project)}"
    user_base = Path(os.path.expanduser("~/.local"))
    if "PYTHONUSERBASE" not in os.environ and any(user_base.glob("lib/python*/site-packages/*")):
        env["PYTHONUSERBASE"] = str(user_base)
    return env


def _nearest(name: str) -> Path | None:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if os.path.exists(folder / name)), None)
