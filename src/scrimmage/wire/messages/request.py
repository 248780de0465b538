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
    piece,
    results_then_user,
    split_system,
    string,
    text_of,
    texts,
)


class Request(Struct):
    messages: list[Raw]
    model: str = ""
    system: Raw = ABSENT
    tools: Raw = ABSENT
    stream: bool | None = None
    tool_choice: dict[str, Any] | None = None
    output_config: dict[str, Any] | None = None
    output_format: dict[str, Any] | None = None
    max_tokens: Any = None
    temperature: Any = None
    top_p: Any = None
    top_k: Any = None
    thinking: Any = None
    context_management: Any = None
    mcp_servers: Any = None


_HOSTED = ("web_search", "web_fetch", "code_execution", "tool_search_tool", "advisor", "mcp_toolset")
"""How the types of the tools that Anthropic runs begin. The client runs bash, the editor, memory and the computer."""

_decode = Decoder(Request).decode


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    turns = list(map(_turn, request.messages))
    offered = _offered(request.tools)
    opening = _system(request.system)
    system, messages = split_system(opening.messages[0].text, turns)
    tools = offered.tools
    if request.mcp_servers:
        tools = tools + [_server(server) for server in request.mcp_servers]
    return Prompt(
        model=request.model,
        system=system,
        messages=messages,
        tools=tools,
        stream=bool(request.stream),
        schema=_schema(request),
        must_call=_must_call(request.tool_choice or {}),
        max_tokens=count(request.max_tokens) or None,
        sent=Sent(request, turns, offered, opening),
    )


def _schema(request: Request) -> Any:
    shape = (request.output_config or {}).get("format") or request.output_format
    return shape.get("schema", {}) if shape else None


def _must_call(choice: dict[str, Any]) -> str | None:
    if choice.get("type") == "any":
        return ANY_TOOL
    return string(choice.get("name")) or None


@Memo
def _system(system: Any) -> Piece:
    return piece(system, [Message("system", text_of(system))], cache_marks=_marks(system))


@Memo
def _turn(message: Any) -> Piece:
    return piece(message, _messages(message), cache_marks=_marks(message["content"]))


def _marks(blocks: Any) -> int:
    if not isinstance(blocks, list):
        return 0
    return sum(1 for block in blocks if isinstance(block, dict) and block.get("cache_control"))


def _messages(message: Any) -> list[Message]:
    role = message["role"]
    content = message["content"]
    blocks = content if isinstance(content, list) else []
    if role == "assistant":
        return [Message("assistant", text_of(content), read_calls(blocks))]
    if role == "system":
        return [Message("system", text_of(content))]
    results = [message for block in blocks if block.get("type") == "tool_result" for message in _result(block)]
    return results_then_user(results, texts(content))


def _result(block: Any) -> list[Message]:
    """Claude Code appends its reminders to a tool's result."""
    text, opening, reminder = text_of(block.get("content")).partition("\n\n<system-reminder>")
    result = Message("tool", text, [], string(block["tool_use_id"]), bool(block.get("is_error")))
    if not opening:
        return [result]
    return [Message("system", opening.lstrip() + reminder), result]


def read_calls(blocks: list[Any]) -> list[ToolCall]:
    uses = [block for block in blocks if block.get("type") == "tool_use"]
    return [ToolCall(string(use.get("id")), string(use["name"]), arguments(use.get("input"))) for use in uses]


@Memo
def _offered(tools: Any) -> Piece:
    return piece(tools, tools=list(map(_tool, tools or ())), cache_marks=_marks(tools))


def _tool(tool: Any) -> Tool:
    name = string(tool.get("name") or tool["type"])
    kind = string(tool.get("type"))
    if kind in ("", "custom"):
        return Tool(name, string(tool.get("description")), tool.get("input_schema"))
    return Tool(name, builtin=kind, hosted=kind.startswith(_HOSTED))


def _server(server: Any) -> Tool:
    """An MCP server that Anthropic calls. The request does not list its tools."""
    return Tool("mcp", namespace=string(server["name"]), builtin="mcp", hosted=True)
