"""A step that calls a tool."""

from typing import Any

from scrimmage.models.builtin_tools import plainest_use
from scrimmage.wire.model import Tool
from scrimmage.wire.schemas import example


def example_call(tool: Tool) -> dict[str, Any]:
    if tool.freeform:
        return {"call": tool.name, "args": "example"}
    if tool.builtin == "mcp":
        name = f"{tool.namespace}__TOOL" if tool.name == "mcp" else tool.name
        return {"call": name, "args": {}, "returns": "example"}
    return {"call": tool.name, **(plainest_use(tool) or {"args": example(tool.parameters)})}
