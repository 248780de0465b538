"""A step that calls a tool. One that a provider defines comes with no schema, so its shape is known here."""

from typing import Any

from scrimmage.wire.model import Tool
from scrimmage.wire.schemas import example

_PAGE = "https://example.com/"
_SEARCH = {"args": {"query": "example"}, "returns": [_PAGE]}
_FETCH = {"args": {"url": _PAGE}}
_CODE = {"args": {"code": "print(1)"}, "returns": "1"}
_SHELL = {"args": {"command": "true"}}
_BY_TYPE: dict[str, dict[str, Any]] = {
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
"""By how the provider's type begins."""


def example_call(tool: Tool) -> dict[str, Any]:
    if tool.freeform:
        return {"call": tool.name, "args": "example"}
    if tool.builtin == "mcp":
        name = f"{tool.namespace}__TOOL" if tool.name == "mcp" else tool.name
        return {"call": name, "args": {}, "returns": "example"}
    for start, keys in _BY_TYPE.items():
        if tool.builtin and tool.builtin.startswith(start):
            return {"call": tool.name, **keys}
    return {"call": tool.name, "args": example(tool.parameters)}
