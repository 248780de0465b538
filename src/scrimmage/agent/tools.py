"""What a model can call."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct, field

from scrimmage.agent.records import Args

MAX_READ_BYTES = 16 * 2**20
"""The most that a tool reads of a file or of a command's output."""

_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


class ToolError(Exception):
    """Raise it in a tool to tell the model what went wrong. Any other exception ends `send`."""


class Tool(Struct, frozen=True):
    name: str
    run: Callable[[Args], Any]
    """Is given the call's args. What it returns goes to the model: text as it is, anything else as JSON."""
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=lambda: schema({}))
    """A JSON Schema of the args."""
    approval: bool | Callable[[Args], bool] = False
    """Whether a call has to wait for `approve`."""


def schema(required: dict[str, str], optional: Mapping[str, str] = {}) -> dict[str, Any]:
    """The JSON Schema of args with these names and types."""
    properties = {name: {"type": kind} for name, kind in {**required, **optional}.items()}
    return {"type": "object", "properties": properties, "required": list(required)}


def parse_args(text: str) -> Args:
    try:
        args = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise ToolError(f"the args are not valid JSON: {error}") from None
    if not isinstance(args, dict):
        raise ToolError("the args must be a JSON object")
    return args


def check_args(tool: Tool, args: Args) -> None:
    """Checks the top level only, which is what a tool's own code takes for granted.

    Not with jsonschema, whose import would double what each agent of a roster costs.
    """
    if missing := [name for name in tool.parameters.get("required", []) if name not in args]:
        raise ToolError(f"{tool.name} needs {', '.join(missing)}")
    for name, shape in tool.parameters.get("properties", {}).items():
        kind = str(shape.get("type")) if isinstance(shape, dict) else ""
        if name in args and not isinstance(args[name], _TYPES.get(kind, object)):
            raise ToolError(f"{name} must be of type {kind}")
