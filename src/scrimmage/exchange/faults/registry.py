"""The kinds of fault, by what a scenario writes after `do`."""

from functools import cache
from importlib import import_module
from typing import Any

_CLASSES = {
    "http": "responses.Http",
    "delay": "waits.Delay",
    "hang": "waits.Hang",
    "cut_stream": "responses.CutStream",
    "malformed": "responses.Malformed",
    "empty": "responses.Empty",
    "disconnect": "responses.Disconnect",
    "lost_reply": "outside.LostReply",
    "huge": "outside.Huge",
    "tool_error": "outside.ToolError",
    "unknown_tool": "tool_calls.UnknownTool",
    "bad_args": "tool_calls.BadArgs",
    "truncate": "model_replies.Truncate",
    "overflow": "model_replies.Overflow",
    "decline": "model_replies.Decline",
    "stream_error": "model_replies.StreamError",
    "repeat": "model_replies.Repeat",
    "kill": "processes.Kill",
    "pause": "processes.Pause",
    "restart": "processes.Restart",
    "corrupt_file": "files.CorruptFile",
    "drop_message": "messages.DropMessage",
    "duplicate_message": "messages.DuplicateMessage",
}
"""They are imported on first use, since most scenarios have no fault."""

KINDS = tuple(_CLASSES)


@cache
def classes() -> dict[str, Any]:
    found = {}
    for kind, path in _CLASSES.items():
        module, name = path.split(".")
        found[kind] = getattr(import_module(f"{__package__}.{module}"), name)
    return found
