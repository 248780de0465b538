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


def data_in(text: str) -> Any:
    """The map or the list that the text spells, in JSON or as Python prints it. Any other text stays as it is."""
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_constant=lambda _: None)
        from ast import literal_eval

        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return json.loads(json.dumps(literal_eval(text.strip())))
    return text


def parse_line(line: str) -> dict[str, Any] | None:
    """The JSON object that a line of output is, if it is one."""
    if not line.startswith("{"):
        return None
    try:
        event: dict[str, Any] = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return event
