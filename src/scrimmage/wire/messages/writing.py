"""Writes a reply, a stream or an error."""

from contextlib import suppress
from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.model import Prompt, Refusal, Reply, Usage
from scrimmage.wire.reading import MALFORMED, parse
from scrimmage.wire.signatures import sign
from scrimmage.wire.writing import Split, json_text, named_events

_ERRORS = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_STOP_REASONS = {"length": "max_tokens", "refusal": "refusal", "safety": "refusal"}
_USUAL_THOUGHT = "Let me work out what to do."


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    message = _message(reply, prompt, serial)
    if reply.ends_inside_a_call:
        message["content"][-1]["input"] = finished_arguments(reply.calls[-1].args)
    return encode(message)


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    """Blocks come one after another, so parallel calls never interleave."""
    message = _message(reply, prompt, serial)
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    if "stop_details" in message:
        stop["stop_details"] = message.pop("stop_details")
    opening: dict[str, Any] = message | {
        "content": [],
        "stop_reason": None,
        "usage": message["usage"] | {"output_tokens": 0},
    }
    events: list[dict[str, Any]] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(message["content"]):
        empty, deltas = _deltas(block, split)
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    if reply.ends_inside_a_call:  # Its block is never closed.
        events.pop()
    events += [{"type": "message_delta", "delta": stop, "usage": message["usage"]}, {"type": "message_stop"}]
    return named_events(events)


def write_error(refusal: Refusal) -> Any:
    usual = "api_error" if refusal.status >= 500 else "invalid_request_error"
    kind = refusal.code or _ERRORS.get(refusal.status, usual)
    return {"type": "error", "error": {"type": kind, "message": refusal.message}}


def write_stream_error(refusal: Refusal, begun: bytes) -> bytes:
    return named_events([write_error(refusal)])


def overflow(tokens: int, window: int) -> Refusal:
    return Refusal(400, f"prompt is too long: {tokens} tokens > {window} maximum")


def finished_arguments(start: str) -> Any:
    """The arguments that are whole in the start of a JSON object."""
    while start:
        with suppress(*MALFORMED):
            return parse(start.encode() + b"}")
        start = start.rpartition(",")[0]
    return {}


def _message(reply: Reply, prompt: Prompt, serial: int) -> dict[str, Any]:
    message: dict[str, Any] = {
        "id": f"msg_{serial}",
        "type": "message",
        "role": "assistant",
        "model": prompt.model,
        "content": _content(reply, prompt),
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "stop_sequence": None,
        "usage": _usage(reply.usage),
    }
    if reply.stop:
        message["stop_reason"] = _STOP_REASONS[reply.stop]
        if reply.stop != "length":
            category = "general_harms" if reply.stop == "safety" else None
            message["stop_details"] = {"type": "refusal", "category": category, "explanation": None}
    if reply.hosted:
        names = [call.name for call in reply.hosted]
        requests = {f"{name}_requests": names.count(name) for name in ("web_search", "web_fetch")}
        message["usage"]["server_tool_use"] = requests
    return message


def _content(reply: Reply, prompt: Prompt) -> list[dict[str, Any]]:
    content: list[dict[str, Any]] = []
    if reply.hosted:
        from scrimmage.wire.messages.hosted import write_hosted

        content = write_hosted(reply)
    elif reply.text:
        content.append({"type": "text", "text": reply.text})
    content += [{"type": "tool_use", "id": call.id, "name": call.name, "input": call.args} for call in reply.calls]
    if prompt.live:
        return content
    asked = getattr(prompt.sent.settings, "thinking", None)
    if not isinstance(asked, dict):
        asked = {}
    if reply.thinking or (asked.get("type") == "enabled" and content and _opens_a_turn(prompt)):
        thought = reply.thinking or _USUAL_THOUGHT
        if asked.get("display") == "omitted":
            thought = ""
        content.insert(0, {"type": "thinking", "thinking": thought, "signature": sign(thought)})
    return content


def _opens_a_turn(prompt: Prompt) -> bool:
    """After a tool's result the model goes on with its turn, and does not think again."""
    for message in reversed(prompt.messages):
        if message.role == "assistant":
            return message is not prompt.messages[-1]
        if message.role == "tool":
            return False
    return True


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "input_tokens": usage.uncached_tokens,
        "cache_creation_input_tokens": usage.cache_write_tokens,
        "cache_read_input_tokens": usage.cached_tokens,
        "output_tokens": usage.output_tokens,
    }


def _deltas(block: dict[str, Any], split: Split) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that a block opens without, and the deltas that fill them."""
    if block["type"] == "text":
        deltas = [{"type": "text_delta", "text": piece} for piece in split(block["text"])]
        if "citations" not in block:
            return {"text": ""}, deltas
        cited = [{"type": "citations_delta", "citation": citation} for citation in block["citations"]]
        return {"text": "", "citations": []}, cited + deltas
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in split(block["thinking"])]
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
        return {"thinking": "", "signature": ""}, deltas
    if "input" not in block:  # A hosted tool's result comes whole.
        return {}, []
    pieces = [""]  # The first delta is always empty, and a call with no arguments has no other.
    if block["input"] != {}:
        pieces += split(json_text(block["input"]))
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
