"""The MCP servers that a team uses."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from msgspec import UNSET

from scrimmage.scenario.answers import Answer
from scrimmage.scenario.outside import Address, address_of
from scrimmage.scenario.script import file_problems
from scrimmage.spec import Context, Invalid, Problems, Spec

_INTERPRETERS = ("python", "node", "sh", "bash")


class ToolAnswer(Answer, frozen=True):
    """One result of a tool that is stood in for."""

    shorthand = "returns"

    returns: Any = UNSET
    """Text, or data that is sent as JSON."""
    error: str | None = None
    """The tool fails, and says this."""
    description: str | None = None
    """For the list of tools. Any one of the tool's answers may give it."""
    input_schema: dict[str, Any] | None = None
    """The JSON Schema of its arguments, for the list of tools. Any arguments, unless said."""

    def problems(self, context: Context) -> Problems:
        yield from self._at_most_one({"returns": self.returns is not UNSET, "error": self.error is not None})
        yield from self._never_asked("query", "headers", "body", instead="args")
        yield from file_problems(self.returns, context, ("returns",))


class McpServer(Spec, frozen=True):
    """A server that is watched, or with `tools` stood in for."""

    shorthand = "command"

    command: str | None = None
    """The program that the team starts. Its folder does not count."""
    args: list[str] = []
    """Arguments that it must have been given. They may be globs, and need no folder and no version."""
    url: str | None = None
    """Where the team calls it, for a server over HTTP."""
    tools: dict[str, list[ToolAnswer]] | None = None
    """With these it is stood in for, and the real one is never started."""
    record: bool | None = None
    """True plays it from the cassette, and false never does. Unless said, it goes as the models do."""

    def problems(self, context: Context) -> Problems:
        if bool(self.command) == bool(self.url):
            yield Invalid("a server has a command or a url", "give one of them")
        elif self.command and not re.fullmatch(r"[^\s\0]*[^\s/.\0]", self.command):
            fix = "give only the program, and put the rest in args"
            yield Invalid(f'"{self.command}" is not the name of a program', fix, ["command"])
        elif self.command and program_name(self.command) in _INTERPRETERS and not self.args:
            yield Invalid(f"this would take every start of {self.command} for the server", "add args", ["command"])
        elif self.url:
            yield from self._url_problems()
        if self.tools is not None and self.record is not None:
            yield Invalid("a stand-in is not recorded", "remove tools or record", ["record"])
        for name, answers in (self.tools or {}).items():
            if not answers:
                yield Invalid("this tool has no answer", "add returns", ["tools", name])

    def _url_problems(self) -> Problems:
        if self.args:
            yield Invalid("a server over HTTP has no arguments", "remove them", ["args"])
        try:
            address_of(self._place)
        except Invalid as invalid:
            yield Invalid(invalid.message, invalid.fix, ["url"])

    @property
    def address(self) -> Address | None:
        return address_of(self._place) if self.url else None

    @property
    def _place(self) -> str:
        return re.sub(r"^https?://|\?.*", "", self.url or "")

    def is_played(self, mode: str) -> bool:
        """Whether a cassette that has it answers in its place, when the models are in this mode."""
        return self.tools is None and (mode == "replay" if self.record is None else self.record)

    def is_started_by(self, command: str, args: Sequence[str]) -> bool:
        is_program = self.command is not None and program_name(command) == program_name(self.command)

        def is_given(wanted: str) -> bool:
            return any(_is(arg, wanted) for arg in args)

        return is_program and all(is_given(wanted) or all(map(is_given, wanted.split())) for wanted in self.args)


def program_name(command: str) -> str:
    """Python has one name, whatever its version."""
    return re.sub(r"^python[\d.]*$", "python", os.path.basename(command))


def _is(arg: str, wanted: str) -> bool:
    """`search-mcp` stands for `@acme/search-mcp@1.2` too."""
    unversioned = re.sub(r"(?<=\w)(@|==)[^/]*$", "", arg)
    return any(fnmatchcase(one, pattern) for one in (arg, unversioned) for pattern in (wanted, f"*/{wanted}"))
