"""Where a command holds a shell script, and where that script's commands begin and end. The shell itself is asked."""

import re
import shutil
import subprocess
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
_OPERATOR = re.compile(r"(?<![\\<>])(\|\||&&|\|&?|&(?!>)|;(?![ \t]*(#|\n|$)))")


class Part(Struct, frozen=True):
    """A simple command or a whole block."""

    start: int
    text: str
    operator: str
    """What follows it, such as `|` or `;`. Empty at the end of a line."""


class Statement(Struct, frozen=True):
    """An outermost command, up to the end of its line or to a `;`."""

    start: int
    text: str
    parts: list[Part]


def find_script(arguments: list[str]) -> tuple[str, int] | None:
    """The shell and the index of its script, in the likes of `env bash -o pipefail -lc SCRIPT`."""
    shell = ""
    takes_script = False
    for index, argument in enumerate(arguments):
        if not shell:
            if Path(argument).name in _SHELLS:
                shell = Path(argument).name
        elif re.fullmatch(r"[-+][\w-]*", argument):
            takes_script |= bool(re.fullmatch(r"-\w*c\w*", argument))
        elif not re.fullmatch(r"[-+]\w*[oO]", arguments[index - 1]):
            return (shell, index) if takes_script else None
    return None


@lru_cache(maxsize=64)
def statements_of(script: str, shell: str) -> list[Statement]:
    """As far as the shell can parse it."""
    if "\n" not in script.strip() and not re.search(r"[;|]", script):
        return []  # It has one exit code, and asking would cost more than the run.
    statements: list[Statement] = []
    start = 0
    for line in re.finditer(r"^.*$", script, re.MULTILINE):
        text = script[start : line.end()]
        if text.strip()[:1] in ("", "#"):
            start = line.end() + 1
        elif _parses(f"{{ {text}\n}}", shell):
            statements += _split(text, start, shell)
            start = line.end() + 1
    return statements


def _split(line: str, offset: int, shell: str) -> list[Statement]:
    statements: list[Statement] = []
    parts: list[Part] = []
    first = start = 0
    for operator in _OPERATOR.finditer(line):
        text = line[start : operator.start()]
        # Brackets close only around a whole command: not in a quote, a comment, a block or a here-document.
        if not _parses(f"{line[:start]} {{ ( {text} ) }} {line[operator.start() :]}\n", shell):
            continue
        parts.append(Part(offset + start, text, operator[0]))
        start = operator.end()
        if operator[0] == ";":
            statements.append(Statement(offset + first, line[first : operator.start()].strip(), parts))
            parts = []
            first = start
    parts.append(Part(offset + start, line[start:], ""))
    return [*statements, Statement(offset + first, line[first:].strip(), parts)]


def _parses(text: str, shell: str) -> bool:
    program = shutil.which(shell) or "/bin/sh"
    return subprocess.run([program, "-n"], input=text.encode(), capture_output=True, env={}).returncode == 0
