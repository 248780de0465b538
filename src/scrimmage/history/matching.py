"""The one text matcher and the one event pattern."""

import json
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from typing import Annotated, Any

from msgspec import UNSET

from scrimmage.history.events import Event
from scrimmage.history.fields import field_of, whole_field
from scrimmage.history.history import History
from scrimmage.history.secrets import Secrets
from scrimmage.spec import Context, Invalid, Parse, Problems, Regex, Spec, SpecError, dump, read
from scrimmage.text.json_text import as_json, as_text
from scrimmage.text.terminal import is_blank

_NAMES = {"tool", "model", "action", "agent", "task", "name", "role", "from", "to", "by", "host", "server"}
"""The fields in which a glob is one. In a command, a path or a query, a star is only a star."""
_REGEX_SYNTAX = r"\\[A-Za-z]|\(\?P<\w+>|\(\?\w*[:)]|\[.*?\]|\{[\d,]+\}|[^\w\s|]"


def _json_path(text: str, context: Context) -> str:
    from scrimmage.text import json_path

    try:
        json_path.compile(text)
    except json_path.JSONPathError as error:
        raise Invalid(f"this is not a JSONPath: {error.message}", "write it like $.items[0].name") from None
    return text


JsonPath = Annotated[str, Parse(_json_path, {"type": "string"})]


class TextMatcher(Spec, frozen=True):
    """Text must meet every condition given. A bare string means `contains`."""

    shorthand = "contains"

    contains: list[str] = []
    not_contains: list[str] = []
    regex: list[Regex] = []
    """Searched anywhere in the text; ^ and $ match at each line."""
    exact: str | None = None
    """The whole text, apart from line ends after it."""
    empty: bool | None = None
    json_path: JsonPath | None = None
    """The text is JSON in which this path finds something: `value`, if that is given."""
    value: Any = UNSET

    def problems(self, context: Context) -> Problems:
        if self.value is not UNSET and self.json_path is None:
            yield Invalid("value is compared with what json_path finds", "add json_path, or use exact", ["value"])

    def mismatch(self, text: str) -> str | None:
        """Why the text does not match, to follow a subject ("stdout ..."); None if it does."""
        for part in self.contains:
            if part not in text:
                return f"does not contain {part!r}"
        for part in self.not_contains:
            if part in text:
                return f"contains {part!r}"
        for pattern in self.regex:
            if not re.search(pattern, text, re.MULTILINE):
                return f"does not match /{pattern}/"
        if self.exact is not None and text.rstrip("\r\n") != self.exact.rstrip("\r\n"):
            return f"is not exactly {self.exact!r}"
        if self.empty is not None and self.empty != is_blank(text):
            return "is not empty" if self.empty else "is empty"
        return self._json_mismatch(self.json_path, text) if self.json_path else None

    def matches(self, text: str) -> bool:
        return self.mismatch(text) is None

    @property
    def phrases(self) -> list[str]:
        """The plain words that it looks for, by which a near miss can be found."""
        branches = [branch for pattern in self.regex for branch in re.sub(_REGEX_SYNTAX, " ", pattern).split("|")]
        spelt = [" ".join(branch.split()) for branch in branches]
        return [phrase for phrase in [*self.contains, self.exact, *spelt] if phrase]

    @property
    def spelt(self) -> str:
        """For a message, about as it is written."""
        return as_json(_shortest(dump(self)))

    def groups(self, text: str, secrets: Secrets) -> dict[str, str]:
        """What the named groups of `regex` capture."""
        found = (re.search(pattern, text, re.MULTILINE) for pattern in self.regex)
        return {name: value or "" for match in found if match for name, value in secrets.groups(match).items()}

    def _json_mismatch(self, path: str, text: str) -> str | None:
        from scrimmage.text import json_path

        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            return "is not JSON"
        # The library would parse a string document a second time.
        found = json_path.findall(path, text if isinstance(document, str) else document)
        if not found:
            return f"has nothing at {path}"
        if self.value is UNSET or any(same(self.value, item) for item in [*found, found]):
            return None
        shown = found[0] if len(found) == 1 else found
        return f"has {shown!r} at {path}, not {self.value!r}"


def _shortest(written: Any) -> Any:
    """One phrase needs no list."""
    if isinstance(written, dict):
        return {key: value if key in ("tools", "value") else _shortest(value) for key, value in written.items()}
    return written[0] if isinstance(written, list) and len(written) == 1 else written


class EventPattern(Spec, frozen=True):
    """An event must fit every field given. A bare string is a type. Type, agent and task may be globs."""

    shorthand = "type"
    hints = {"tool": "write {type: tool.called, data: {tool: NAME}}"}

    type: str = "*"
    agent: str | None = None
    task: str | None = None
    data: dict[str, Any] = {}
    """Fields that the event must have. A list is any one of its items, and a map a text matcher or further fields."""

    def problems(self, context: Context) -> Problems:
        for field, wanted in self.data.items():
            yield from _bad_regexes(wanted, ("data", field), deep=context.folder is not None)

    def matches(self, event: Event) -> bool:
        return named(self.type, event.type) and self._fits(event, field_of)

    def find(self, history: History) -> list[Event]:
        """The events that match, in order."""
        events = history.of(*(type for type in history.types if named(self.type, type)))
        if not (self.agent or self.task or self.data):
            return events
        whole = partial(whole_field, history)
        return [event for event in events if self._fits(event, whole)]

    def _fits(self, event: Event, value_of: Callable[[Event, str], Any]) -> bool:
        return (
            (self.agent is None or named(self.agent, event.agent))
            and (self.task is None or named(self.task, event.task))
            and all(fits(field, wanted, value_of(event, field)) for field, wanted in self.data.items())
        )

    def __str__(self) -> str:
        parts = [self.type]
        if self.agent:
            parts.append(f"by {self.agent}")
        if self.task:
            parts.append(f"on {self.task}")
        if self.data:
            parts.append(f"with {as_json(self.data)}")
        return " ".join(parts)


def _bad_regexes(wanted: Any, at: tuple[str | int, ...], deep: bool) -> Problems:
    """A stored run's scenario is not searched `deep`, since it must open even with such a mistake."""
    if isinstance(wanted, dict) and isinstance(wanted.get("regex"), str | list):
        try:
            read(list[Regex], wanted["regex"])
        except SpecError as error:
            yield Invalid(error.problems[0].message, error.problems[0].fix, (*at, "regex"))
    elif deep and isinstance(wanted, dict):
        for key, item in wanted.items():
            yield from _bad_regexes(item, (*at, key), deep)
    elif deep and isinstance(wanted, list):
        for place, item in enumerate(wanted):
            yield from _bad_regexes(item, (*at, place), deep)


def named(pattern: str, name: str | None) -> bool:
    """Whether this is the name, or a glob that fits it."""
    return name == pattern or (name is not None and fnmatchcase(name, pattern))


def fits(field: str, wanted: Any, actual: Any) -> bool:
    """Whether an event's field holds what a pattern wants of it."""
    if isinstance(wanted, list) and not isinstance(actual, list):
        return any(fits(field, item, actual) for item in wanted)
    if field in _NAMES and isinstance(wanted, str) and isinstance(actual, str):
        return named(wanted, actual)
    if not isinstance(wanted, dict):
        return same(wanted, actual)
    if isinstance(actual, dict) and wanted.keys() <= actual.keys():
        return all(fits(f"{field}.{key}", value, actual[key]) for key, value in wanted.items())
    if isinstance(actual, dict | list):
        # A tool may have an argument called `exact` or `empty`, so only a search reaches inside.
        return not wanted.keys().isdisjoint(("contains", "regex")) and within(wanted, text_in(actual))
    return within(wanted, actual)


def text_in(value: Any) -> str:
    """All the text in a value, with a line for each item of a map or a list."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(text_in, value))
    return as_text(value)


def same(wanted: Any, actual: Any) -> bool:
    """Equality as a user means it: 7 equals "7", since logs and regex groups hold text, and true is not 1."""
    if isinstance(wanted, str) and isinstance(actual, int | float):
        return wanted == as_json(actual)
    if isinstance(actual, str) and isinstance(wanted, int | float):
        return actual == as_json(wanted)
    return bool(wanted == actual) and isinstance(wanted, bool) == isinstance(actual, bool)


def within(wanted: Any, actual: Any) -> bool:
    """Whether `actual` holds all that `wanted` names: maps by subset, text by matcher, the rest by `same`."""
    if not isinstance(wanted, dict):
        return same(wanted, actual)
    if isinstance(actual, dict):
        return all(key in actual and within(value, actual[key]) for key, value in wanted.items())
    try:
        return isinstance(actual, str) and read(TextMatcher, wanted).matches(actual)
    except SpecError:
        return False
