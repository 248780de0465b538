"""What the stand-ins for HTTP services and for MCP tools have in common."""

from typing import Any

from msgspec import UNSET, field

from scrimmage.history import TextMatcher
from scrimmage.scenario.script import File
from scrimmage.spec import Count, Invalid, Problems, PythonName, Spec


class When(TextMatcher, frozen=True):
    """Which calls an answer is for. Text is looked for in all of the call, and fields as in an event pattern."""

    query: dict[str, Any] = {}
    headers: dict[str, Any] = {}
    body: Any = UNSET
    """Fields of a JSON body or a form, or a text matcher."""
    args: dict[str, Any] = {}
    """For an MCP tool."""


class Answer(Spec, frozen=True):
    when: When | None = None
    times: Count | None = None
    """How often it is given. Once if a later answer has the same `when`, and else for ever."""
    file: File | None = field(name="$file", default=None)
    """A file that holds the answer."""
    python: PythonName | None = None
    """FILE.py:FUNCTION, from the call to its answer, or to None to leave it to the next one."""

    def _at_most_one(self, given: dict[str, object]) -> Problems:
        keys = [key for key, value in {**given, "$file": self.file, "python": self.python}.items() if value]
        if len(keys) > 1:
            yield Invalid(f"an answer has {keys[0]} or {keys[1]}, not both", "remove one", [keys[1]])

    def _never_asked(self, *keys: str, instead: str) -> Problems:
        for key in keys:
            if self.when and getattr(self.when, key) not in ({}, UNSET):
                yield Invalid(f"these calls have no {key}", f"use {instead}", ["when", key])
