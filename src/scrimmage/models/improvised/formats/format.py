"""A format has two parts: how calls are written, and what shape an answer has."""

from collections.abc import Callable
from typing import Any, NamedTuple

from scrimmage.wire.model import Tool
from scrimmage.wire.writing import json_text


class Calling(NamedTuple):
    """How a model calls tools in its text, where the request offers none of the protocol's own."""

    name: str
    tools: list[Tool]
    call: Callable[[str, str, Any], str]
    """From a thought, a tool's name and its arguments."""
    answer: Callable[[str], str]
    agents: tuple[str, ...] = ()
    """Those of the tools that the prompt says are other agents."""


class Shape(NamedTuple):
    """What an answer must be like."""

    name: str
    schema: Any
    write: Callable[[Any], str] = json_text
    """From a value that fits the schema."""


TEXT = Shape("text", {"type": "string"})


def record(fields: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object that has all these fields."""
    return {"type": "object", "properties": fields, "required": list(fields)}
