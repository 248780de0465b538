"""A shell script of several lines, run as it is written, with a note of each line that fails.

`sh -e` would not do. It overlooks `a && b` and `! a`, and it ends a script that reads `$?` itself.
"""

import re
import shlex
import subprocess
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from scrimmage.scenario.environment import Command

_TAKES_CHARGE = re.compile(r"^\s*set\s+\+(e|o\s+errexit)", re.MULTILINE)
_PREAMBLE = re.compile(r"\A((cd|\.|source|export)\s[^&]*&&\s*)+")
_OFTEN_HARMLESS = re.compile(
    r"""
    (rm|rmdir|mkdir|kill|pkill|killall|wait)\s     # tidying up
    | \w+="?(\$\(.*\)|`.*`)"?\s*(\#.*)?$           # n=$(grep -c TODO notes)
    | .*&&                                         # a short `if`
    """,
    re.VERBOSE | re.DOTALL,
)


class FailedLine(Struct, frozen=True):
    number: int
    command: str
    exit_code: int

    @property
    def may_be_meant(self) -> bool:
        """Whether sound scripts let a line like this one fail."""
        return bool(_OFTEN_HARMLESS.match(_PREAMBLE.sub("", self.command)))

    def __str__(self) -> str:
        return f"line {self.number} exited with {self.exit_code}: {self.command.splitlines()[0]}"


class ShellScript:
    """The script in a command: a shell string, or a list like `[bash, -c, SCRIPT]`. Any other has no lines."""

    def __init__(self, command: Command) -> None:
        self._command = command
        text = _script_in(command)
        self._lines = text.split("\n")
        self._unread: dict[int, tuple[int, str]] = {}
        """By the line on which the next command starts: each command whose exit code nothing reads."""
        commands = _commands(text)
        for (start, line), (following, reader) in pairwise(commands):
            if _TAKES_CHARGE.search(line):
                break
            if "$?" not in reader:
                self._unread[following] = start + 1, line

    def noting_failures(self, notes: Path) -> Command:
        """The command, whose script has the same line numbers, `$?` and exit code."""
        if not self._unread:
            return self._command
        lines = list(self._lines)
        for place in self._unread:
            note = f"[ $scrimmage_code = 0 ] || echo {place} $scrimmage_code >> {shlex.quote(str(notes))}"
            lines[place] = f"scrimmage_code=$?; {note}; (exit $scrimmage_code) && :; {lines[place]}"
        script = "\n".join(lines)
        return script if isinstance(self._command, str) else [*self._command[:-1], script]

    def failures(self, notes: Path) -> list[FailedLine]:
        """Those before the last command, which gives the script's own exit code."""
        noted = re.findall(r"(\d+) (\d+)", notes.read_text()) if notes.exists() else []
        return [FailedLine(*self._unread[int(place)], int(code)) for place, code in noted]


def _script_in(command: Command) -> str:
    if isinstance(command, str):
        return command
    is_shell = Path(command[0]).name in ("sh", "bash", "dash", "zsh")
    return command[-1] if is_shell and command[-2:-1] == ["-c"] else ""


@lru_cache(maxsize=64)
def _commands(text: str) -> list[tuple[int, str]]:
    """The outermost commands, each with the place of its first line. The shell itself says where one ends."""
    commands: list[tuple[int, str]] = []
    lines = text.split("\n")
    if len(text.strip().split("\n")) == 1:
        return commands
    start = 0
    for end, line in enumerate(lines):
        if start == end and line.strip()[:1] in ("", "#"):
            start += 1
            continue
        command = "\n".join(lines[start : end + 1])
        if subprocess.run(["/bin/sh", "-n"], input=f"{{ {command}\n}}".encode(), capture_output=True).returncode == 0:
            commands.append((start, command.strip()))
            start = end + 1
    return commands
