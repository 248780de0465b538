"""The calls that a client runs, and their results. Each built-in tool has items of its own."""

from typing import Any

from scrimmage.wire.item_ids import Ids, is_hosted
from scrimmage.wire.model import Message, Prompt, ToolCall
from scrimmage.wire.reading import arguments, string, text_of
from scrimmage.wire.responses.tools import qualified
from scrimmage.wire.writing import json_text

_RESULTS_BY_CALL = {
    "function_call": "function_call_output",
    "custom_tool_call": "custom_tool_call_output",
    "shell_call": "shell_call_output",
    "local_shell_call": "local_shell_call_output",
    "apply_patch_call": "apply_patch_call_output",
    "computer_call": "computer_call_output",
    "tool_search_call": "tool_search_output",
}
_PREFIXES = {
    "function_call": "fc",
    "custom_tool_call": "ctc",
    "shell_call": "sh",
    "local_shell_call": "lsh",
    "apply_patch_call": "apc",
    "computer_call": "cu",
    "tool_search_call": "tsc",
}


def is_call(item: Any) -> bool:
    return item.get("type") in _RESULTS_BY_CALL and _is_the_clients(item)


def is_result(item: Any) -> bool:
    return item.get("type") in _RESULTS_BY_CALL.values() and _is_the_clients(item)


def _is_the_clients(item: Any) -> bool:
    """It must say the same of a call and of its result.

    Nothing marks the result of a real provider's hosted shell, so in a request that pair passes for the client's.
    """
    if item["type"].startswith("tool_search"):
        return bool(item.get("execution") != "server" and item.get("call_id"))
    if item["type"].startswith("shell"):
        return not is_hosted(string(item.get("call_id")))
    return True


def read_call(item: Any) -> ToolCall:
    kind = item["type"]
    id = string(item.get("call_id"))
    if kind not in ("function_call", "custom_tool_call"):
        return ToolCall(id, *_read_builtin(item))
    args = string(item.get("input")) if kind == "custom_tool_call" else arguments(item.get("arguments"))
    namespace = string(item.get("namespace")) or None
    return ToolCall(id, qualified(namespace, item["name"]), args, namespace)


def _read_builtin(item: Any) -> tuple[str, Any]:
    """The tool's name, and the arguments."""
    name = item["type"].removesuffix("_call")
    if name == "tool_search":
        return name, arguments(item.get("arguments"))
    if name == "computer":
        if item.get("actions") is not None:
            return name, {"actions": [_without_nulls(action) for action in item["actions"]]}
        name = "computer_use_preview"
    return name, _without_nulls(item.get("action") or item.get("operation") or {})


def _without_nulls(fields: Any) -> dict[str, Any]:
    """Clients and providers differ in whether they spell out what is not set."""
    return {key: value for key, value in fields.items() if value is not None}


def read_result(item: Any) -> Message:
    kind = item["type"]
    id = string(item.get("call_id"))
    output = item.get("output")
    if kind == "local_shell_call_output":  # The API reference has the call's id in `id`.
        id = id or string(item.get("id"))
    if kind == "tool_search_output":
        output = [string(tool.get("name") or tool.get("type")) for tool in item.get("tools") or ()]
    if kind == "shell_call_output" and isinstance(output, list):
        printed = [string(command.get(stream)) for command in output for stream in ("stdout", "stderr")]
        return Message("tool", text_of(printed), call_id=id, is_error=any(map(_has_failed, output)))
    return Message("tool", text_of(output), call_id=id, is_error=item.get("status") == "failed")


def _has_failed(command: Any) -> bool:
    outcome = command.get("outcome") or {}
    return bool(outcome.get("type") == "timeout" or outcome.get("exit_code"))


def write_call(call: ToolCall, prompt: Prompt, ids: Ids, place: int) -> dict[str, Any]:
    fields = _fields(call, prompt)
    return {"id": ids.of(_PREFIXES[fields["type"]], place), "call_id": call.id, "status": "completed", **fields}


def _fields(call: ToolCall, prompt: Prompt) -> dict[str, Any]:
    named = {"name": call.name}
    if call.namespace:
        named = {"name": call.name.removeprefix(f"{call.namespace}__"), "namespace": call.namespace}
    for tool in prompt.tools:
        if tool.name != call.name:
            continue
        if tool.freeform:
            return {"type": "custom_tool_call", **named, "input": json_text(call.args)}
        if tool.builtin and not tool.hosted:
            return builtin_fields(tool.builtin, call.args)
    return {"type": "function_call", **named, "arguments": json_text(call.args)}


def builtin_fields(builtin: str, args: Any) -> dict[str, Any]:
    """These items hold no text of JSON, so arguments that were cut short leave nothing to do."""
    if not isinstance(args, dict):
        args = {}
    if builtin == "shell":
        return {"type": "shell_call", "action": {"commands": [], "timeout_ms": None, "max_output_length": None} | args}
    if builtin == "local_shell":
        return {"type": "local_shell_call", "action": {"type": "exec", "command": [], "env": {}} | args}
    if builtin == "apply_patch":
        return {"type": "apply_patch_call", "operation": args or {"type": "update_file", "path": "", "diff": ""}}
    if builtin == "tool_search":
        return {"type": "tool_search_call", "execution": "client", "arguments": args}
    if builtin == "computer":
        return {"type": "computer_call", "actions": args.get("actions", []), "pending_safety_checks": []}
    return {"type": "computer_call", "action": args or {"type": "screenshot"}, "pending_safety_checks": []}
