"""Writes a reply, a stream or an error."""

from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire import chat
from scrimmage.wire.model import Prompt, Refusal, Reply, ToolCall
from scrimmage.wire.responses.request import response_id
from scrimmage.wire.writing import CREATED, Split, json_text, named_events

write_error = chat.write_error


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    return encode(_response(reply, prompt, serial))


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    response = _response(reply, prompt, serial)
    opening: dict[str, Any] = response | {"status": "in_progress", "output": [], "usage": None}
    events: list[dict[str, Any]] = [{"type": kind, "response": opening} for kind in ("created", "in_progress")]
    for index, item in enumerate(response["output"]):
        empty, parts = _parts(item, split)
        events.append({"type": "output_item.added", "output_index": index, "item": item | empty})
        events += [part | {"item_id": item["id"], "output_index": index} for part in parts]
        events.append({"type": "output_item.done", "output_index": index, "item": item})
    events.append({"type": "completed", "response": response})
    for number, event in enumerate(events):
        event.update(type=f"response.{event['type']}", sequence_number=number)
    return named_events(events)


def write_stream_error(refusal: Refusal) -> bytes:
    return named_events([{"type": "error", **write_error(refusal)}])


def overflow(tokens: int, window: int) -> Refusal:
    message = "Your input exceeds the context window of this model. Please adjust your input and try again."
    return Refusal(400, message, code="context_length_exceeded", param="input")


def _response(reply: Reply, prompt: Prompt, serial: int) -> dict[str, Any]:
    output: list[dict[str, Any]] = []
    if reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        output.append({"id": f"rs_{serial}", "type": "reasoning", "summary": summary})
    if reply.text or not reply.calls:
        content = [{"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}]
        output.append(
            {"id": f"msg_{serial}", "type": "message", "role": "assistant", "status": "completed", "content": content}
        )
    output += [_written_call(call, prompt, f"{serial}_{place}") for place, call in enumerate(reply.calls)]
    usage = reply.usage
    return {
        "id": reply.id or response_id(serial),
        "object": "response",
        "created_at": CREATED,
        "status": "completed",
        "model": prompt.model,
        "output": output,
        "error": None,
        "incomplete_details": None,
        "previous_response_id": prompt.previous,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {"cached_tokens": usage.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
    }


def _written_call(call: ToolCall, prompt: Prompt, serial: str) -> dict[str, Any]:
    item = {"call_id": call.id, "name": call.name, "status": "completed"}
    if call.namespace:
        item |= {"namespace": call.namespace, "name": call.name.removeprefix(f"{call.namespace}__")}
    if any(tool.freeform and tool.name == call.name for tool in prompt.tools):
        return {"id": f"ctc_{serial}", "type": "custom_tool_call", **item, "input": json_text(call.args)}
    return {"id": f"fc_{serial}", "type": "function_call", **item, "arguments": json_text(call.args)}


def _parts(item: dict[str, Any], split: Split) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that an item opens without, and the events that fill them."""
    if item["type"] == "message":
        place = {"content_index": 0, "logprobs": []}
        return {"content": [], "status": "in_progress"}, _text(
            "content_part", "output_text", item["content"], place, split
        )
    if item["type"] == "reasoning":
        place = {"summary_index": 0}
        return {"summary": []}, _text("reasoning_summary_part", "reasoning_summary_text", item["summary"], place, split)
    field = "input" if "input" in item else "arguments"
    events = [{"type": f"{item['type']}_{field}.delta", "delta": piece} for piece in split(item[field])]
    done = {"type": f"{item['type']}_{field}.done", "name": item["name"], field: item[field]}
    return {field: "", "status": "in_progress"}, [*events, done]


def _text(
    outer: str, inner: str, parts: list[dict[str, Any]], place: dict[str, Any], split: Split
) -> list[dict[str, Any]]:
    [part] = parts
    return [
        {"type": f"{outer}.added", "part": part | {"text": ""}, **place},
        *({"type": f"{inner}.delta", "delta": piece, **place} for piece in split(part["text"])),
        {"type": f"{inner}.done", "text": part["text"], **place},
        {"type": f"{outer}.done", "part": part, **place},
    ]
