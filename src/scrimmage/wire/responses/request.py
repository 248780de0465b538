"""Reads a request."""

from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.wire.item_ids import is_a_turn
from scrimmage.wire.model import ANY_TOOL, Message, Piece, Prompt, Sent, Tool
from scrimmage.wire.reading import (
    ABSENT,
    Memo,
    count,
    from_user,
    piece,
    split_system,
    string,
    text_of,
    texts,
)
from scrimmage.wire.responses.calls import is_call, is_result, read_call, read_result
from scrimmage.wire.responses.tools import read_tools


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
    if not isinstance(choice, dict):
        return ANY_TOOL if choice == "required" else None
    if "mode" in choice:
        return _must_call(choice["mode"])
    return string(choice.get("name"))


@Memo
def _item(item: Any) -> Piece:
    kind = item.get("type") or _implied_type(item)
    if kind == "message":
        return piece(item, _message(item))
    if kind == "item_reference" and is_a_turn(string(item["id"])):
        return piece(item, [Message("assistant", reference=item["id"])])
    if is_call(item):
        return piece(item, [Message("assistant", calls=[read_call(item)])])
    results = [read_result(item)] if is_result(item) else []
    if kind in ("additional_tools", "tool_search_output"):
        return piece(item, results, read_tools(item.get("tools")))
    return piece(item, results)


def _implied_type(item: Any) -> str:
    return "item_reference" if item.keys() <= {"id", "type"} else "message"


def _message(item: Any) -> list[Message]:
    role = item.get("role")
    if role == "user":
        return from_user(texts(item["content"]))
    if role == "assistant":
        return [Message("assistant", text_of(item["content"]))]
    return [Message("system", text_of(item["content"]))]


@Memo
def _offered(tools: Any) -> Piece:
    return piece(tools, tools=read_tools(tools))
