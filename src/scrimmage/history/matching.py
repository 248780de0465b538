"""The one text matcher and the one event pattern."""

import json
import re
from fnmatch import fnmatchcase
from typing import Annotated, Any

from msgspec import UNSET

from scrimmage.history.events import Event
from scrimmage.history.history import History
from scrimmage.spec import Context, Invalid, Parse, Problems, Regex, Spec, SpecError, read


def _json_path(text: str, context: Context) -> str:
    import jsonpath

    try:
        jsonpath.compile(text)
    except jsonpath.JSONPathError as error:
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
        if self.empty is not None and self.empty == bool(text.strip()):
            return "is not empty" if self.empty else "is empty"
        return self._json_mismatch(self.json_path, text) if self.json_path else None

    def matches(self, text: str) -> bool:
        return self.mismatch(text) is None

    def groups(self, text: str) -> dict[str, str]:
        """What the named groups of `regex` capture."""
        found = (re.search(pattern, text, re.MULTILINE) for pattern in self.regex)
        return {name: value for match in found if match for name, value in match.groupdict("").items()}

    def _json_mismatch(self, path: str, text: str) -> str | None:
        import jsonpath

        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            return "is not JSON"
        # The library would parse a string document a second time.
        found = jsonpath.findall(path, text if isinstance(document, str) else document)
        if not found:
            return f"has nothing at {path}"
        if self.value is UNSET or any(same(self.value, item) for item in [*found, found]):
            return None
        return f"has {found[0] if len(found) == 1 else found!r} at {path}, not {self.value!r}"


class EventPattern(Spec, frozen=True):
    """An event must fit every field given. A bare string is a type. `*` is a wildcard in type, agent and task."""

    shorthand = "type"

    type: str = "*"
    agent: str | None = None
    task: str | None = None
    data: dict[str, Any] = {}
    """Fields that the event's data must have. A map is a text matcher where the field holds text."""

    def problems(self, context: Context) -> Problems:
        for field, wanted in self.data.items():
            if isinstance(wanted, dict) and "regex" in wanted:  # A bad one would match nothing, without a word.
                try:
                    read(list[Regex], wanted["regex"])
                except SpecError as error:
                    yield Invalid(error.problems[0].message, error.problems[0].fix, ["data", field, "regex"])

    def matches(self, event: Event) -> bool:
        return _named(self.type, event.type) and self._fits(event)

    def find(self, history: History) -> list[Event]:
        """The events that match, in order."""
        events = history.of(*(type for type in history.types if _named(self.type, type)))
        return [event for event in events if self._fits(event)] if self.agent or self.task or self.data else events

    def _fits(self, event: Event) -> bool:
        return (
            (self.agent is None or _named(self.agent, event.agent))
            and (self.task is None or _named(self.task, event.task))
            and all(within(wanted, event.get(field)) for field, wanted in self.data.items())
        )

    def __str__(self) -> str:
        parts = [self.type, self.agent and f"by {self.agent}", self.task and f"on {self.task}"]
        parts.append(f"with {json.dumps(self.data, ensure_ascii=False)}" if self.data else None)
        return " ".join(filter(None, parts))


def _named(pattern: str, name: str | None) -> bool:
    return name == pattern or (name is not None and "*" in pattern and fnmatchcase(name, pattern))


def same(wanted: Any, actual: Any) -> bool:
    """Equality as a user means it: 7 equals "7", since logs and regex groups hold text, and true is not 1."""
    if isinstance(wanted, str) != isinstance(actual, str):
        text, other = (wanted, actual) if isinstance(wanted, str) else (actual, wanted)
        return isinstance(other, int | float) and text == json.dumps(other)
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
