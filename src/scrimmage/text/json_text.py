"""Values as JSON text, for people, patterns and models to read. What is stored or sent uses `encoding`."""

import json
from contextlib import suppress
from typing import Any


def as_json(value: object) -> str:
    """JSON on one line. Letters stay as they are, and what JSON has no type for, such as a path, becomes a string."""
    return json.dumps(value, ensure_ascii=False, default=str)


def as_text(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else as_json(value)


def json_in(value: Any) -> Any:
    """The map or the list that a text spells in JSON. Any other value stays as it is."""
    if _opens_data(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=lambda _: None)
    return value


def data_in(text: str) -> Any:
    """As `json_in`, but also for a map or a list as Python prints it."""
    data = json_in(text)
    if _opens_data(data):
        from ast import literal_eval

        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return json.loads(json.dumps(literal_eval(text.strip())))
    return data


def parse_line(line: str) -> dict[str, Any] | None:
    """The JSON object that a line of output is, if it is one."""
    if not line.startswith("{"):
        return None
    try:
        event: dict[str, Any] = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event


def _opens_data(value: Any) -> bool:
    return isinstance(value, str) and value.lstrip()[:1] in ("{", "[")
