"""Reads a request to /api/chat or to /api/generate."""

from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.wire.model import Message, Piece, Prompt, Sent, Tool, ToolCall
from scrimmage.wire.reading import ABSENT, Memo, arguments, count, from_user, piece, split_system, string, texts


class Request(Struct):
    model: str
    messages: list[Raw] | None = None
    prompt: str | None = None
    system: str | None = None
    tools: Raw = ABSENT
    stream: bool | None = None
    format: dict[str, Any] | str | None = None
    think: bool | str | None = None
    options: dict[str, Any] | None = None


_decode = Decoder(Request).decode


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    turns = list(map(_turn, request.messages or ()))
    if request.prompt:
        turns.append(piece(request.prompt, from_user([request.prompt])))
    offered = _offered(request.tools)
    system, messages = split_system(request.system or "", turns)
    return Prompt(
        model=request.model,
        system=system,
        messages=messages,
        tools=offered.tools,
        stream=request.stream is not False,
        schema=_schema(request.format),
        max_tokens=count((request.options or {}).get("num_predict")) or None,
        sent=Sent(request, turns, offered),
    )


def _schema(shape: dict[str, Any] | str | None) -> Any:
    if isinstance(shape, dict):
        return shape
    return {} if shape == "json" else None


@Memo
def _turn(message: Any) -> Piece:
    return piece(message, _messages(message))


def _messages(message: Any) -> list[Message]:
    role = string(message["role"]).lower()
    content = string(message.get("content"))
    if role == "assistant":
        return [Message("assistant", content, read_calls(message))]
    if role == "tool":
        return [Message("tool", content, call_id=string(message.get("tool_call_id")))]
    if role == "system":
        return [Message("system", content)]
    return from_user(texts(content))


def read_calls(message: Any) -> list[ToolCall]:
    return [
        ToolCall(string(call.get("id")), string(call["function"]["name"]), arguments(call["function"].get("arguments")))
        for call in message.get("tool_calls") or ()
    ]


@Memo
def _offered(tools: Any) -> Piece:
    functions = [tool.get("function") or {} for tool in tools or ()]
    read = [Tool(string(one.get("name")), string(one.get("description")), one.get("parameters")) for one in functions]
    return piece(tools, tools=read)
