"""Reads a request."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.wire.model import ANY_TOOL, Message, Piece, Prompt, Sent, Tool, ToolCall
from scrimmage.wire.reading import (
    ABSENT,
    Memo,
    arguments,
    count,
    from_user,
    piece,
    split_system,
    string,
    text_of,
    texts,
)


class Request(Struct):
    input: list[Raw] | str = []
    model: str = ""
    instructions: Raw = ABSENT
    tools: Raw = ABSENT
    stream: bool | None = None
    store: bool | None = None
    previous_response_id: str | None = None
    text: dict[str, Any] | None = None
    tool_choice: dict[str, Any] | str | None = None
    max_output_tokens: Any = None
    temperature: Any = None
    top_p: Any = None
    reasoning: Any = None
    include: Any = None
    conversation: Any = None
    prompt: Any = None
    truncation: Any = None
    context_management: Any = None


_decode = Decoder(Request).decode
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
        items = [piece({"role": "user", "content": request.input}, from_user([request.input]))]
    else:
        items = list(map(_item, request.input))
    offered = _offered(request.tools)
    system, messages = split_system(_instructions(request.instructions), items)
    return Prompt(
        model=request.model,
        system=system,
        messages=messages,
        tools=_all_tools(offered.tools, items),
        stream=bool(request.stream),
        schema=_schema(request.text or {}),
        must_call=_must_call(request.tool_choice),
        previous=request.previous_response_id,
        store=request.store is not False,
        max_tokens=count(request.max_output_tokens) or None,
        sent=Sent(request, items, offered),
    )


def _all_tools(tools: list[Tool], items: list[Piece]) -> list[Tool]:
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
def _item(item: Any) -> Piece:
    kind = item.get("type") or "message"
    if kind == "message":
        return piece(item, _message(item))
    if kind in ("function_call", "custom_tool_call"):
        return piece(item, [Message("assistant", calls=[read_call(item)])])
    if kind in ("function_call_output", "custom_tool_call_output"):
        return piece(item, [Message("tool", text_of(item.get("output")), call_id=string(item.get("call_id")))])
    if kind == "item_reference" and not string(item["id"]).startswith("rs_"):
        return piece(item, [Message("assistant", reference=item["id"])])
    if kind in ("additional_tools", "tool_search_output"):
        return piece(item, tools=_tools(item.get("tools")))
    return piece(item)


def _message(item: Any) -> list[Message]:
    role = item.get("role")
    if role == "user":
        return from_user(texts(item["content"]))
    if role == "assistant":
        return [Message("assistant", text_of(item["content"]))]
    return [Message("system", text_of(item["content"]))]


def read_call(item: Any) -> ToolCall:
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


@Memo
def _offered(tools: Any) -> Piece:
    return piece(tools, tools=_tools(tools))
