"""Reads a request."""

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
    messages: list[Raw]
    model: str | None = None
    tools: Raw = ABSENT
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    tool_choice: dict[str, Any] | str | None = None
    max_tokens: Any = None
    max_completion_tokens: Any = None
    temperature: Any = None
    top_p: Any = None
    stop: Any = None
    reasoning_effort: Any = None
    web_search_options: Any = None


_decode = Decoder(Request).decode
_WEB_SEARCH = Tool("web_search", builtin="web_search", hosted=True)


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    turns = list(map(_turn, request.messages))
    offered = _offered(request.tools)
    system, messages = split_system("", turns)
    tools = offered.tools
    if request.web_search_options is not None or "-search-" in (request.model or ""):
        tools = [*tools, _WEB_SEARCH]
    return Prompt(
        model=request.model or "",
        system=system,
        messages=messages,
        tools=tools,
        stream=bool(request.stream),
        schema=_schema(request.response_format),
        must_call=_must_call(request.tool_choice),
        stream_usage=bool(request.stream_options and request.stream_options.get("include_usage")),
        max_tokens=count(request.max_completion_tokens or request.max_tokens) or None,
        sent=Sent(request, turns, offered),
    )


def _schema(shape: dict[str, Any] | None) -> Any:
    if not shape or shape.get("type") == "text":
        return None
    return shape.get("json_schema", {}).get("schema", {})


def _must_call(choice: dict[str, Any] | str | None) -> str | None:
    if not isinstance(choice, dict):
        return ANY_TOOL if choice == "required" else None
    if "allowed_tools" in choice:
        return _must_call(choice["allowed_tools"].get("mode"))
    return string((choice.get("function") or choice.get("custom") or {}).get("name"))


@Memo
def _turn(message: Any) -> Piece:
    return piece(message, _messages(message))


def _messages(message: Any) -> list[Message]:
    role = message["role"]
    content = message.get("content")
    if role == "assistant":
        calls = [_call(call) for call in message.get("tool_calls") or ()]
        return [Message("assistant", text_of(content or message.get("refusal")), calls)]
    if role in ("tool", "function"):
        return [Message("tool", text_of(content), call_id=string(message.get("tool_call_id")))]
    if role in ("system", "developer"):
        return [Message("system", text_of(content))]
    return from_user(texts(content))


def _call(call: Any) -> ToolCall:
    if custom := call.get("custom"):
        return ToolCall(string(call.get("id")), string(custom["name"]), string(custom.get("input")))
    function = call["function"]
    return ToolCall(string(call.get("id")), string(function["name"]), arguments(function.get("arguments")))


@Memo
def _offered(tools: Any) -> Piece:
    return piece(tools, tools=[_tool(tool) for tool in tools or ()])


def _tool(tool: Any) -> Tool:
    if function := tool.get("function"):
        return Tool(string(function["name"]), string(function.get("description")), function.get("parameters"))
    if custom := tool.get("custom"):
        return Tool(string(custom["name"]), string(custom.get("description")), freeform=True)
    kind = string(tool["type"])  # Other providers of this protocol list the tools that they run so.
    return Tool(kind, builtin=kind, hosted=True)
