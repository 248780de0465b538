"""A script's names and arguments for the tools that providers define, in the words of the one that is offered."""

from typing import Any

from scrimmage.wire.model import Tool

_ALIKE = (
    ("web_search", "google_search", "enterprise_web_search"),
    ("web_fetch", "url_context"),
    ("code_execution", "code_interpreter"),
    ("computer", "computer_use_preview"),
)
"""How the names begin that providers give to one kind of tool."""

_ARGUMENTS: dict[str, dict[str, str | None]] = {
    "web_search": {"query": None},
    "google_": {"query": None},
    "enterprise_web_search": {"query": None},
    "file_search": {"query": None},
    "web_fetch": {"url": None},
    "url_context": {"url": None},
    "code_": {"code": None},
    "image_generation": {"prompt": None},
    "shell": {"command": None},
    "local_shell": {"command": None},
    "bash": {"command": None},
    "apply_patch": {"type": "create_file", "path": None, "diff": "+example\n"},
    "text_editor": {"command": "view", "path": None},
    "memory": {"command": "view", "path": "/memories"},
    "computer_2": {"action": "screenshot"},  # Anthropic's types end in a date.
    "computer": {"type": "screenshot"},
}
"""By how the provider's type begins. None stands for any text."""


def builtin_schema(tool: Tool) -> dict[str, Any]:
    """A tool that a provider defines comes with no schema. This is that of its plainest use."""
    arguments = next((known for start, known in _ARGUMENTS.items() if (tool.builtin or "").startswith(start)), {})
    fields = {name: {"const": value} if value else {"type": "string"} for name, value in arguments.items()}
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
