"""A script's neutral tool names, in the words of whatever sent the request."""

import re
import shlex
from typing import Any

from scrimmage.models.builtin_tools import alike, file_creation, fitted
from scrimmage.wire.model import Prompt, Tool, ToolCall

_BOARD_PREFIXES = {"claude": "mcp__board__", "codex": "mcp__board__", "gemini": "mcp_board_", "opencode": "board_"}
_SHELLS = {"Bash": "command", "bash": "command", "run_shell_command": "command", "exec_command": "cmd"}
_WRITERS = {"Write": "file_path", "write": "filePath", "write_file": "file_path"}


def translate(call: ToolCall, prompt: Prompt, client: str | None) -> ToolCall:
    """A name that the request offers is kept, and so is one that fits nothing, since a script may mean to be wrong."""
    tools = {tool.name: tool for tool in prompt.tools}
    if client == "codex":
        tools.setdefault("exec_command", Tool("exec_command"))  # It takes this call even where it lists only `exec`.
    neutral = isinstance(call.args, dict) and (call.name not in tools or client == "gemini")
    if neutral and call.name == "write_file" and {"path", "content"} <= call.args.keys():
        return _write_file(call, tools) or call
    if neutral and call.name == "shell" and "command" in call.args:
        return _shell(call, tools) or call
    if tool := tools.get(call.name) or _served(call.name, prompt.tools, client) or alike(call.name, prompt.tools):
        return ToolCall(call.id, tool.name, fitted(call.args, tool), tool.namespace)
    if client is None:
        return call
    # An unlisted name is taken for the board's, since Codex lists MCP tools only after a search.
    prefix = _BOARD_PREFIXES[client]
    has_board = client == "codex" or any(name.startswith(prefix) for name in tools)
    name = prefix + call.name if has_board and not call.name.startswith(("mcp_", prefix)) else call.name
    return ToolCall(call.id, name, call.args, (name.rpartition("__")[0] or None) if client == "codex" else None)


def is_offered(name: str, prompt: Prompt, client: str | None) -> bool:
    names = [tool.name for tool in prompt.tools]
    searches = client == "codex" and any(name.endswith(("tool_search", "exec")) for name in names)
    return name in names or (searches and name.startswith(("mcp__", "exec_command")))


def is_hosted(name: str, prompt: Prompt) -> bool:
    """Whether the provider runs a tool. A request need not list those of a hosted MCP server."""
    for tool in prompt.tools:
        if tool.name == name:
            return tool.hosted
    return any(tool.builtin == "mcp" and name.startswith(f"{tool.namespace}__") for tool in prompt.tools)


def _served(name: str, tools: list[Tool], client: str | None) -> Tool | None:
    """The tool of this name in an MCP server or a namespace. The board's comes first."""
    prefix = r".+_" if client == "opencode" else r"mcp_.+_" if client == "gemini" else r".+__|(?:mcp_)?board_"
    found = [tool for tool in tools if re.fullmatch(f"(?:{prefix}){re.escape(name)}", tool.name)]
    return min(found, key=lambda tool: ("board_" not in tool.name, len(tool.name)), default=None)


def _renamed(args: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if key == old else key: value for key, value in args.items()}


def _shell(call: ToolCall, tools: dict[str, Tool]) -> ToolCall | None:
    for name, key in _SHELLS.items():
        if name in tools:
            args = _renamed(call.args, "command", key)
            if name == "exec_command":  # Codex moves on from a running command after 10 s, and waits 30 s at most.
                args.setdefault("yield_time_ms", 30_000)
            schema = tools[name].parameters
            if isinstance(schema, dict) and "description" in (schema.get("required") or ()):
                args.setdefault("description", "Run the command")
            return ToolCall(call.id, name, args)
    for tool in tools.values():
        if tool.builtin in ("shell", "local_shell"):
            return ToolCall(call.id, tool.name, fitted(call.args, tool))
    return None


def _write_file(call: ToolCall, tools: dict[str, Tool]) -> ToolCall | None:
    for name, key in _WRITERS.items():
        if name in tools:
            return ToolCall(call.id, name, _renamed(call.args, "path", key))
    for tool in tools.values():
        if args := file_creation(str(call.args["path"]), str(call.args["content"]), tool):
            return ToolCall(call.id, tool.name, args)
    # Codex's patches cannot write a file that lacks a final newline, and its shell can.
    path = shlex.quote(str(call.args["path"]))
    content = shlex.quote(str(call.args["content"]))
    command = f'mkdir -p -- "$(dirname -- {path})" && printf %s {content} > {path}'
    return _shell(ToolCall(call.id, "shell", {"command": command}), tools)
