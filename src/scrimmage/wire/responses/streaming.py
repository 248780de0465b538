"""Writes a response as a stream: one item after another, each opened, filled and closed."""

from collections.abc import Callable
from typing import Any

from scrimmage.wire.model import Prompt, Reply
from scrimmage.wire.responses.writing import response_of
from scrimmage.wire.writing import Split, named_events

Json = dict[str, Any]
Filling = tuple[Json, list[Json]]
"""What an item's fields are when it opens, and the events that come before it closes."""

_WORKING = {
    "web_search_call": "searching",
    "file_search_call": "searching",
    "code_interpreter_call": "interpreting",
    "image_generation_call": "generating",
}


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    response = response_of(reply, prompt, serial)
    opening: Json = response | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    events: list[Json] = [{"type": "created", "response": opening}, {"type": "in_progress", "response": opening}]
    for index, item in enumerate(response["output"]):
        empty, filling = _FILLINGS.get(item["type"], _at_once)(item, split)
        if "status" in item:
            empty["status"] = "in_progress"
        for event in filling:
            event["item_id"] = item["id"]
            event["output_index"] = index
        events.append({"type": "output_item.added", "output_index": index, "item": item | empty})
        events += filling
        events.append({"type": "output_item.done", "output_index": index, "item": item})
    events.append({"type": response["status"], "response": response})
    for number, event in enumerate(events):
        event["type"] = f"response.{event['type']}"
        event["sequence_number"] = number
    return named_events(events)


def _at_once(item: Json, split: Split) -> Filling:
    """Shell commands and patches have deltas too, but OpenAI's own clients reject them as unknown events."""
    return {}, []


def _text(name: str, field: str, text: str, split: Split, **place: Any) -> list[Json]:
    deltas = [{"type": f"{name}.delta", "delta": piece, **place} for piece in split(text)]
    return [*deltas, {"type": f"{name}.done", field: text, **place}]


def _message(item: Json, split: Split) -> Filling:
    [part] = item["content"]
    if part["type"] == "refusal":
        empty = part | {"refusal": ""}
        events = _text("refusal", "refusal", part["refusal"], split, content_index=0)
    else:
        empty = part | {"text": "", "annotations": []}
        events = _text("output_text", "text", part["text"], split, content_index=0, logprobs=[])
        for index, annotation in enumerate(part["annotations"]):
            cited = {"annotation": annotation, "annotation_index": index, "content_index": 0}
            events.insert(-1, {"type": "output_text.annotation.added", **cited})
    return {"content": []}, [
        {"type": "content_part.added", "part": empty, "content_index": 0},
        *events,
        {"type": "content_part.done", "part": part, "content_index": 0},
    ]


def _reasoning(item: Json, split: Split) -> Filling:
    events = []
    for index, part in enumerate(item["summary"]):
        events.append({"type": "reasoning_summary_part.added", "part": part | {"text": ""}, "summary_index": index})
        events += _text("reasoning_summary_text", "text", part["text"], split, summary_index=index)
        events.append({"type": "reasoning_summary_part.done", "part": part, "summary_index": index})
    return {"summary": []}, events


def _function_call(item: Json, split: Split) -> Filling:
    events = _text("function_call_arguments", "arguments", item["arguments"], split)
    events[-1]["name"] = item["name"]
    return {"arguments": ""}, events


def _custom_call(item: Json, split: Split) -> Filling:
    return {"input": ""}, _text("custom_tool_call_input", "input", item["input"], split)


def _hosted_call(item: Json, split: Split) -> Filling:
    kind = item["type"]
    empty: Json = {}
    events = [{"type": f"{kind}.in_progress"}]
    if kind == "code_interpreter_call":
        empty = {"code": "", "outputs": None}
        events += _text("code_interpreter_call_code", "code", item["code"], split)
    if kind == "mcp_call":
        empty = {"arguments": "", "output": None}
        events += _text("mcp_call_arguments", "arguments", item["arguments"], split)
    if kind in _WORKING:
        events.append({"type": f"{kind}.{_WORKING[kind]}"})
    return empty, [*events, {"type": f"{kind}.completed"}]


_FILLINGS: dict[str, Callable[[Json, Split], Filling]] = {
    "message": _message,
    "reasoning": _reasoning,
    "function_call": _function_call,
    "custom_tool_call": _custom_call,
    "mcp_call": _hosted_call,
    **dict.fromkeys(_WORKING, _hosted_call),
}
