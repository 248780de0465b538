"""A script's names and arguments for the tools that providers define, in the words of the one that is offered."""

import re
from typing import Any

from scrimmage.wire.model import Tool

_ALIKE = (
    ("web_search", "google_search", "enterprise_web_search"),
    ("web_fetch", "url_context"),
    ("code_execution", "code_interpreter"),
    ("computer", "computer_use_preview"),
)
"""How the names begin that providers give to one kind of tool."""

_PAGE = "https://example.com/"
_SEARCH = {"args": {"query": "example"}, "returns": [_PAGE]}
_FETCH = {"args": {"url": _PAGE}}
_CODE = {"args": {"code": "print(1)"}, "returns": "1"}
_SHELL = {"args": {"command": "true"}}
_PLAINEST: dict[str, dict[str, Any]] = {
    "web_search": _SEARCH,
    "google_search": _SEARCH,
    "enterprise_web_search": _SEARCH,
    "google_maps": _SEARCH,
    "file_search": {"args": {"query": "example"}, "returns": "example"},
    "web_fetch": _FETCH,
    "url_context": _FETCH,
    "code_": _CODE,
    "image_generation": {"args": {"prompt": "example"}},
    "shell": _SHELL,
    "local_shell": _SHELL,
    "bash": _SHELL,
    "apply_patch": {"args": {"type": "create_file", "path": "example.txt", "diff": "+example\n"}},
    "text_editor": {"args": {"command": "view", "path": "example.txt"}},
    "memory": {"args": {"command": "view", "path": "/memories"}},
    "computer_2": {"args": {"action": "screenshot"}},  # Anthropic's types end in a date.
    "computer": {"args": {"type": "screenshot"}},
}
"""By how the provider's type begins, as the keys of a script's step."""
_FREE = re.compile(r"(https://)?example\b.*|print\(1\)|true")
"""The arguments above that any other harmless text may replace."""


def plainest_use(tool: Tool) -> dict[str, Any]:
    """A tool that a provider defines comes with no schema, so its shape is known here. Empty for any other."""
    return next((keys for start, keys in _PLAINEST.items() if (tool.builtin or "").startswith(start)), {})


def builtin_schema(tool: Tool) -> dict[str, Any]:
    arguments = plainest_use(tool).get("args", {})
    fields = {name: {} if _FREE.fullmatch(value) else {"const": value} for name, value in arguments.items()}
    return {"type": "object", "properties": fields, "required": list(fields)}


def alike(name: str, tools: list[Tool]) -> Tool | None:
    """The built-in tool that does what another provider calls by this name."""
    for names in _ALIKE:
        if name in names:
            return next((tool for tool in tools if tool.builtin and tool.name.startswith(names)), None)
    return None


def fitted(args: Any, tool: Tool) -> Any:
    """Arguments that are in the tool's own shape already, or in none that is known, are kept."""
    if not isinstance(args, dict):
        return _from_text(args, tool)
    if tool.freeform and args.keys() == {"input"}:
        return args["input"]
    if tool.builtin not in ("shell", "local_shell", "apply_patch", "computer", "computer_use_preview"):
        return args
    if args.keys() in ({"action"}, {"operation"}):  # As on the wire.
        [inner] = args.values()
        return fitted(inner, tool)
    rest = {key: value for key, value in args.items() if key != "command"}
    command = args.get("command")
    if tool.builtin == "shell" and isinstance(command, str):
        return {"commands": [command], **rest}
    if tool.builtin == "local_shell" and isinstance(command, str):
        return {"command": ["bash", "-lc", command], **rest}
    if tool.builtin == "computer" and "type" in args:
        return {"actions": [args]}
    return args


def _from_text(args: Any, tool: Tool) -> Any:
    if tool.builtin in ("shell", "local_shell") and isinstance(args, str):
        return fitted({"command": args}, tool)
    return args


def file_creation(path: str, content: str, tool: Tool) -> dict[str, str] | None:
    """The arguments with which a built-in tool writes a file, if it can."""
    if tool.builtin == "apply_patch":
        diff = "".join(f"+{line}\n" for line in content.split("\n"))
        return {"type": "create_file", "path": path, "diff": diff}
    if tool.builtin and tool.builtin.startswith("text_editor"):
        return {"command": "create", "path": path, "file_text": content}
    return None
