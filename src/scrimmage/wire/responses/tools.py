"""Reads the tools that a request offers."""

from typing import Any

from scrimmage.wire.model import Tool
from scrimmage.wire.reading import string

_RUN_BY_THE_CLIENT = ("local_shell", "apply_patch", "computer", "computer_use_preview")


def read_tools(tools: Any, namespace: str | None = None) -> list[Tool]:
    found = []
    for tool in tools or ():
        kind = string(tool.get("type")) or "function"
        if kind == "namespace":
            found += read_tools(tool["tools"], string(tool["name"]))
        elif kind == "mcp":
            found += _server(tool)
        else:
            found.append(_tool(tool, kind, namespace))
    return found


def qualified(namespace: str | None, name: Any) -> str:
    return f"{namespace}__{string(name)}" if namespace else string(name)


def is_in_a_container(shell: Any) -> bool:
    """Whether a shell, or a call of one, is the provider's to run."""
    environment = shell.get("environment") or {}
    return string(environment.get("type")).startswith("container")


def _tool(tool: Any, kind: str, namespace: str | None) -> Tool:
    name = qualified(namespace, tool.get("name") or tool["type"])
    about = string(tool.get("description"))
    if kind in ("function", "custom"):
        return Tool(name, about, tool.get("parameters"), namespace, freeform=kind == "custom")
    return Tool(name, about, tool.get("parameters"), namespace, builtin=kind, hosted=_is_hosted(tool, kind))


def _is_hosted(tool: Any, kind: str) -> bool:
    if kind == "shell":
        return is_in_a_container(tool)
    if kind == "tool_search":
        return bool(tool.get("execution") != "client")
    return kind not in _RUN_BY_THE_CLIENT


def _server(server: Any) -> list[Tool]:
    """A hosted MCP server, and those of its tools that the request names."""
    label = string(server.get("server_label"))
    allowed = server.get("allowed_tools")
    if isinstance(allowed, dict):
        allowed = allowed.get("tool_names")
    names = ["mcp", *(qualified(label, name) for name in allowed or ())]
    return [Tool(name, namespace=label, builtin="mcp", hosted=True) for name in names]
