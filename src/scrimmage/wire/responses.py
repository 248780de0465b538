"""OpenAI Responses."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.text.encoding import encode
from scrimmage.wire import chat
from scrimmage.wire.model import ANY_TOOL, Message, Prompt, Reply, Tool, ToolCall, Usage
from scrimmage.wire.reading import ABSENT, Memo, arguments, count, from_user, split_system, string, text_of, texts
from scrimmage.wire.writing import CREATED, json_text, named_events, pieces

NAME = "responses"
PROVIDER = "openai"
ENDING = re.compile(rb'"type": ?"response\.(?:completed|incomplete|failed)"')

write_error = chat.write_error


class _Request(Struct):
    input: list[Raw] | str = []
    model: str = ""
    instructions: Raw = ABSENT
    tools: Raw = ABSENT
    stream: bool | None = None
    store: bool | None = None
    previous_response_id: str | None = None
    text: dict[str, Any] | None = None
    tool_choice: dict[str, Any] | str | None = None


class _Item(Struct, frozen=True):
    """What one item of a request's input adds to the prompt."""

    messages: list[Message] = []
    tools: list[Tool] = []


_decode = Decoder(_Request).decode
_instructions = Memo(text_of)


def response_id(serial: int) -> str:
    return f"resp_{serial}"


def referred(reference: str, stored: Callable[[str], Message | None]) -> Message | None:
    """The text or the call that an item's id stands for, given our replies by their responses' ids."""
    item = re.fullmatch(r"(?:msg|fc|ctc)_([0-9]{1,18})(?:_([0-9]{1,6}))?", reference)
    if not item:
        return None
    serial, place = item.groups()
    reply = stored(response_id(int(serial)))
    if not reply:
        return None
    if place is None:
        return Message("assistant", reply.text)
    return Message("assistant", calls=reply.calls[int(place) : int(place) + 1])


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    if isinstance(request.input, str):
        items = [_Item(from_user([request.input]))]
    else:
        items = list(map(_item, request.input))
    system, messages = split_system(_instructions(request.instructions), [item.messages for item in items])
    return Prompt(
        model=request.model,
        system=system,
        messages=messages,
        tools=_all_tools(_offered(request.tools), items),
        stream=bool(request.stream),
        schema=_schema(request.text or {}),
        must_call=_must_call(request.tool_choice),
        previous=request.previous_response_id,
        store=request.store is not False,
    )


def _all_tools(tools: list[Tool], items: list[_Item]) -> list[Tool]:
    """Where one list holds them all it is not copied, so that the history knows it again by its identity."""
    for item in items:
        if item.tools:
            tools = [*tools, *item.tools] if tools else item.tools
    return tools


def _schema(text: dict[str, Any]) -> Any:
    shape = text.get("format")
    if not shape or shape.get("type") == "text":
        return None
    return shape.get("schema", {})


def _must_call(choice: dict[str, Any] | str | None) -> str | None:
    if isinstance(choice, dict):
        return string(choice.get("name"))
    return ANY_TOOL if choice == "required" else None


@Memo
def _item(item: Any) -> _Item:
    kind = item.get("type") or "message"
    if kind == "message":
        return _Item(_message(item))
    if kind in ("function_call", "custom_tool_call"):
        return _Item([Message("assistant", calls=[_call(item)])])
    if kind in ("function_call_output", "custom_tool_call_output"):
        return _Item([Message("tool", text_of(item.get("output")), call_id=string(item.get("call_id")))])
    if kind == "item_reference" and not string(item["id"]).startswith("rs_"):
        return _Item([Message("assistant", reference=item["id"])])
    if kind in ("additional_tools", "tool_search_output"):
        return _Item(tools=_tools(item.get("tools")))
    return _Item()


def _message(item: Any) -> list[Message]:
    role = item.get("role")
    if role == "user":
        return from_user(texts(item["content"]))
    if role == "assistant":
        return [Message("assistant", text_of(item["content"]))]
    return [Message("system", text_of(item["content"]))]


def _call(item: Any) -> ToolCall:
    is_freeform = item["type"] == "custom_tool_call"
    args = string(item.get("input")) if is_freeform else arguments(item.get("arguments"))
    namespace = string(item.get("namespace")) or None
    return ToolCall(string(item.get("call_id")), _qualified(namespace, item["name"]), args, namespace)


def _qualified(namespace: str | None, name: Any) -> str:
    return f"{namespace}__{string(name)}" if namespace else string(name)


def _tools(tools: Any, namespace: str | None = None) -> list[Tool]:
    found = []
    for tool in tools or ():
        if tool.get("type") == "namespace":
            found += _tools(tool["tools"], string(tool["name"]))
        else:
            name = _qualified(namespace, tool.get("name") or tool["type"])
            about = string(tool.get("description"))
            found.append(Tool(name, about, tool.get("parameters"), namespace, tool.get("type") == "custom"))
    return found


_offered = Memo(_tools)


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    return encode(_response(reply, prompt, serial))


def write_stream(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    response = _response(reply, prompt, serial)
    opening: dict[str, Any] = response | {"status": "in_progress", "output": [], "usage": None}
    events: list[dict[str, Any]] = [{"type": kind, "response": opening} for kind in ("created", "in_progress")]
    for index, item in enumerate(response["output"]):
        empty, parts = _parts(item)
        events.append({"type": "output_item.added", "output_index": index, "item": item | empty})
        events += [part | {"item_id": item["id"], "output_index": index} for part in parts]
        events.append({"type": "output_item.done", "output_index": index, "item": item})
    events.append({"type": "completed", "response": response})
    for number, event in enumerate(events):
        event.update(type=f"response.{event['type']}", sequence_number=number)
    return named_events(events)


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


def _parts(item: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The fields that an item opens without, and the events that fill them."""
    if item["type"] == "message":
        place = {"content_index": 0, "logprobs": []}
        return {"content": [], "status": "in_progress"}, _text("content_part", "output_text", item["content"], place)
    if item["type"] == "reasoning":
        place = {"summary_index": 0}
        return {"summary": []}, _text("reasoning_summary_part", "reasoning_summary_text", item["summary"], place)
    field = "input" if "input" in item else "arguments"
    events = [{"type": f"{item['type']}_{field}.delta", "delta": piece} for piece in pieces(item[field])]
    done = {"type": f"{item['type']}_{field}.done", "name": item["name"], field: item[field]}
    return {field: "", "status": "in_progress"}, [*events, done]


def _text(outer: str, inner: str, parts: list[dict[str, Any]], place: dict[str, Any]) -> list[dict[str, Any]]:
    [part] = parts
    return [
        {"type": f"{outer}.added", "part": part | {"text": ""}, **place},
        *({"type": f"{inner}.delta", "delta": piece, **place} for piece in pieces(part["text"])),
        {"type": f"{inner}.done", "text": part["text"], **place},
        {"type": f"{outer}.done", "part": part, **place},
    ]


def read_reply(events: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    response = next((event["response"] for event in reversed(events) if "response" in event), events[-1])
    items = response["output"] or [event["item"] for event in events if event.get("type", "").endswith("item.done")]
    said = [text for item in items if item["type"] == "message" for text in texts(item["content"])]
    thoughts = [item.get("summary") or item.get("content") for item in items if item["type"] == "reasoning"]
    usage = response.get("usage") or {}
    cached = count((usage.get("input_tokens_details") or {}).get("cached_tokens"))
    return Reply(
        "".join(said),
        [_call(item) for item in items if item["type"] in ("function_call", "custom_tool_call")],
        "\n".join(filter(None, map(text_of, thoughts))),
        Usage(count(usage.get("input_tokens")), count(usage.get("output_tokens")), cached),
        string(response.get("id")),
    )
