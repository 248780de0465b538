"""A shell script, run as it is written, with a note of each failure that its exit code would hide.

`sh -e` would not do. It overlooks `a && b` and `! a`, and it ends a script that reads `$?` itself.
"""

import re
import shlex
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from msgspec import Struct

from scrimmage.scenario.environment import Command
from scrimmage.verify.shell_syntax import Part, Statement, find_script, statements_of

HiddenBy = Literal["line", ";", "echo", "|"]
"""What comes after a command, and takes the place of its exit code."""

_BROKEN_PIPE = 141
_PIPES = ("|", "|&")
_TAKES_CHARGE = re.compile(r"^\s*set\s+\+(e|o\s+errexit)", re.MULTILINE)
_PREAMBLE = re.compile(r"\A((cd|\.|source|export)\s[^&]*&&\s*)+")
_READS_CODE = re.compile(r"""("[^"]*"|'[^']*'|>&|[^;&|\n"'])*("[^"]*)?(\$\{?\?|PIPESTATUS)""")
"""Before any command of its own has run."""
_ONLY_PRINTS = re.compile(r"(echo|printf)\s([^>|]|>&)*$")
_READS_STATE = re.compile(r"\$\{?(\?|_\b)")
_JUDGES_NOTHING = re.compile(r"\s*(tail|head|tee|cat|sed|cut|tr|sort|uniq|wc)(\s|;|$)")
_OFTEN_HARMLESS = re.compile(
    r"""
    (rm|rmdir|mkdir|kill|pkill|killall|wait)\s     # tidying up
    | \w+="?(\$\(.*\)|`.*`)"?\s*(\#.*)?$           # n=$(grep -c TODO notes)
    | .*&&                                         # a short `if`
    | (\(\(|let\s)[^\n]*(\+\+|--|(?<![=!<>])=(?!=))   # ((n++))
    | (IFS=\S*\s+)?read\s                          # it meets the end of its input
    | [^\n]*([2&]>\s*/dev/null|>\s*/dev/null\s+2>&1)  # its errors are thrown away
    """,
    re.VERBOSE | re.DOTALL,
)
_WANTED_FOR_OUTPUT = re.compile(
    r"""
    ([ef]?grep|rg)\s(?!(.*\s)?(-\w*q|--quiet|>\s*/dev/null))
    | (.*\|\s*)?([ef]?grep|rg|diff)\s.*\s>>?\s*(?!/dev/null)[^\s&>]
    """,
    re.VERBOSE,
)
"""These exit with 1 to say what they found."""


class Watched(Struct, frozen=True):
    line: int
    command: str
    hidden_by: HiddenBy


class Failure(Struct, frozen=True):
    watched: Watched
    exit_code: int

    @property
    def may_be_meant(self) -> bool:
        """Whether sound scripts let a command like this one fail."""
        command = _PREAMBLE.sub("", self.watched.command)
        if self.watched.hidden_by != "line" or _OFTEN_HARMLESS.match(command):
            return True
        return self.exit_code == 1 and bool(_WANTED_FOR_OUTPUT.match(command))

    @property
    def advice(self) -> str:
        if self.watched.hidden_by == "|":
            return "a pipe hides that, so take the pipe away, or end the line with `|| true`"
        return "end that command with `|| true` or `|| exit 1`"

    def __str__(self) -> str:
        return f"line {self.watched.line} exited with {self.exit_code}: {self.watched.command.splitlines()[0]}"


class ShellScript:
    """The script in a command: a shell string, or the likes of `[bash, -c, SCRIPT]`. Any other is left as it is."""

    def __init__(self, command: Command, notes: Path) -> None:
        self._notes = notes
        self._watched: list[Watched] = []
        self._insertions: list[tuple[int, str]] = []
        self._script = ""
        self.command = self._noting_failures(command)
        """What to run. Its script has the same line numbers, variables and exit code."""

    def failures(self) -> list[Failure]:
        noted = re.findall(r"(\d+) ([1-9]\d*)", self._notes.read_text()) if self._notes.exists() else []
        failures = [Failure(self._watched[int(number)], int(code)) for number, code in noted]
        return [found for found in failures if (found.watched.hidden_by, found.exit_code) != ("|", _BROKEN_PIPE)]

    def _noting_failures(self, command: Command) -> Command:
        if isinstance(command, list):
            return self._in_arguments(command) or command
        if arguments := self._in_arguments(_plain_words(command)):
            return shlex.join(arguments)
        return self._with_notes(command, "sh", command)

    def _in_arguments(self, arguments: list[str]) -> list[str] | None:
        """None unless they give a script to a shell."""
        found = find_script(arguments)
        if found is None:
            return None
        shell, index = found
        script = self._with_notes(arguments[index], shell, " ".join(arguments))
        return [*arguments[:index], script, *arguments[index + 1 :]]

    def _with_notes(self, script: str, shell: str, whole_command: str) -> str:
        self._script = script
        statements = statements_of(script, shell)
        reads_pipes = "PIPESTATUS" in script.upper()
        for statement, following in zip_longest(statements, statements[1:]):
            if _TAKES_CHARGE.search(statement.text):
                break
            if reads_pipes and "|" in statement.text.replace("||", ""):
                continue
            if "pipefail" not in whole_command:
                self._watch_pipelines(statement)
            if following:
                self._watch_statement(statement, following)
        for place, text in sorted(self._insertions, key=lambda insertion: insertion[0])[::-1]:
            script = script[:place] + text + script[place:]
        return script

    def _watch_statement(self, statement: Statement, following: Statement) -> None:
        hidden_by: HiddenBy = ";" if statement.parts[-1].operator == ";" else "line"
        if _READS_CODE.match(following.text):
            if not _ONLY_PRINTS.match(following.text):
                return
            hidden_by = "echo"
        note = self._note(statement.start, statement.text, hidden_by)
        # After a success no command runs, so PIPESTATUS stays. A subshell keeps `$_`, and `&&` keeps `set -e` quiet.
        check = f" case $? in 0) ;; *) (set -- $?; {note} $1; exit $1) && (:) ;; esac; "
        self._insertions.append((following.start, check))

    def _watch_pipelines(self, statement: Statement) -> None:
        """Those that end in a command like `tail`. One that ends in a check, like `grep`, has a verdict of its own."""
        if statement.parts[-1].text.split()[:1] in (["true"], [":"]):
            return
        stages: list[Part] = []
        for part in statement.parts:
            if part.operator in _PIPES:
                stages.append(part)
                continue
            if part.operator != "&" and _JUDGES_NOTHING.match(part.text):
                for stage in stages:
                    self._watch_stage(stage)
            stages = []

    def _watch_stage(self, stage: Part) -> None:
        """It runs in a subshell in any case. A trap notes its end even under `set -e`."""
        if stage.text.lstrip().startswith("!") or _READS_STATE.search(stage.text):
            return
        trap = shlex.quote(f"{self._note(stage.start, stage.text.strip(), '|')} $? || :")
        self._insertions.append((stage.start, f" ( trap {trap} EXIT; "))
        self._insertions.append((stage.start + len(stage.text), " ) "))

    def _note(self, start: int, command: str, hidden_by: HiddenBy) -> str:
        """A command that notes the exit code which is put after it."""
        self._watched.append(Watched(self._script.count("\n", 0, start) + 1, command, hidden_by))
        return f"echo >> {shlex.quote(str(self._notes))} {len(self._watched) - 1}"


def _plain_words(text: str) -> list[str]:
    """The words of a shell string that is one command with nothing to expand, like `bash -c '...'`. Or else none."""
    with suppress(ValueError):
        words = shlex.split(text)
        if shlex.join(words) == text.strip():
            return words
    return []
