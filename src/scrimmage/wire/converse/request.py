"""Reads a request. The path names the model."""

from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.wire.model import ANY_TOOL, Message, Piece, Prompt, Sent, Tool, ToolCall
from scrimmage.wire.reading import ABSENT, Memo, arguments, count, parse, piece, results_then_user, split_system, string
from scrimmage.wire.writing import json_text


class Request(Struct):
    messages: list[Raw]
    system: Raw = ABSENT
    toolConfig: Raw = ABSENT
    inferenceConfig: dict[str, Any] | None = None
    outputConfig: dict[str, Any] | None = None
    additionalModelRequestFields: Any = None


_decode = Decoder(Request).decode


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    turns = list(map(_turn, request.messages))
    offered = _offered(request.toolConfig)
    opening = _system(request.system)
    system, messages = split_system(opening.messages[0].text, turns)
    return Prompt(
        model="",
        system=system,
        messages=messages,
        tools=offered.tools,
        stream=path.rstrip("/").endswith("-stream"),
        schema=_schema(request.outputConfig or {}),
        must_call=_must_call((offered.json or {}).get("toolChoice") or {}),
        max_tokens=count((request.inferenceConfig or {}).get("maxTokens")) or None,
        sent=Sent(request, turns, offered, opening),
    )


def _schema(config: dict[str, Any]) -> Any:
    shape = config.get("textFormat")
    if not shape:
        return None
    return parse(string(shape["structure"]["jsonSchema"]["schema"]).encode())


def _must_call(choice: dict[str, Any]) -> str | None:
    if "any" in choice:
        return ANY_TOOL
    return string(choice.get("tool", {}).get("name")) or None


def read_texts(blocks: list[Any]) -> list[str]:
    found = []
    for block in blocks:
        if "json" in block:
            found.append(json_text(block["json"]))
        elif "guardContent" in block:
            found.append(string(block["guardContent"].get("text", {}).get("text")))
        elif "citationsContent" in block:
            found += read_texts(block["citationsContent"].get("content") or [])
        else:
            found.append(string(block.get("text")))
    return [text for text in found if text]


def read_calls(blocks: list[Any]) -> list[ToolCall]:
    """Those that the client is to run."""
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    return [read_call(use) for use in uses if use.get("type") != "server_tool_use"]


def read_call(use: Any) -> ToolCall:
    return ToolCall(string(use["toolUseId"]), string(use["name"]), arguments(use.get("input")))


@Memo
def _system(blocks: Any) -> Piece:
    return piece(blocks, [Message("system", "\n".join(read_texts(blocks or [])))])


@Memo
def _turn(message: Any) -> Piece:
    return piece(message, _messages(message))


def _messages(message: Any) -> list[Message]:
    role = message["role"]
    blocks = message["content"]
    if not isinstance(blocks, list):
        raise TypeError("a message's content must be a list of blocks")
    said = read_texts(blocks)
    if role == "assistant":
        return [Message("assistant", "\n".join(said), read_calls(blocks))]
    if role == "system":
        return [Message("system", "\n".join(said))]
    return results_then_user([_result(block["toolResult"]) for block in blocks if "toolResult" in block], said)


def _result(result: Any) -> Message:
    text = "\n".join(read_texts(result.get("content") or []))
    return Message("tool", text, call_id=string(result["toolUseId"]), is_error=result.get("status") == "error")


@Memo
def _offered(config: Any) -> Piece:
    tools = []
    for tool in (config or {}).get("tools") or ():
        if "toolSpec" in tool:
            spec = tool["toolSpec"]
            schema = spec.get("inputSchema", {}).get("json")
            tools.append(Tool(string(spec["name"]), string(spec.get("description")), schema))
        elif "systemTool" in tool:
            name = string(tool["systemTool"]["name"])
            tools.append(Tool(name, builtin=name, hosted=True))
    return piece(config, tools=tools)
