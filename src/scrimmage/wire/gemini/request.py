"""Reads a request. The API takes each field's name in camel case or in snake case."""

import re
from functools import cache
from typing import Any
from urllib.parse import unquote

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.text.encoding import encode
from scrimmage.wire.model import ANY_TOOL, Message, Piece, Prompt, Sent, Tool, ToolCall
from scrimmage.wire.reading import ABSENT, Memo, as_list, count, piece, results_then_user, string, text_of, texts
from scrimmage.wire.writing import json_text


class Request(Struct):
    contents: list[Raw] | dict[str, Any]
    tools: Raw = ABSENT
    systemInstruction: Raw = ABSENT
    system_instruction: Raw = ABSENT
    generationConfig: dict[str, Any] | None = None
    generation_config: dict[str, Any] | None = None
    toolConfig: dict[str, Any] | None = None
    tool_config: dict[str, Any] | None = None


_HOSTED = (
    "googleSearch",
    "googleSearchRetrieval",
    "enterpriseWebSearch",
    "urlContext",
    "codeExecution",
    "fileSearch",
    "googleMaps",
    "retrieval",
)

_decode = Decoder(Request).decode


def field(holder: Any, name: str) -> Any:
    """The field with this name in camel case, or else in snake case."""
    return holder.get(name) or holder.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _each(parts: list[Any], name: str) -> list[Any]:
    """This field of each part that has it."""
    values = [field(part, name) for part in parts]
    return [value for value in values if value]


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    model, _, method = unquote(path).rpartition("/models/")[2].rpartition(":")
    contents = request.contents
    if isinstance(contents, dict):
        contents = [Raw(encode(contents))]
    turns = list(map(_turn, contents))
    offered = _offered(request.tools)
    config = request.generationConfig or request.generation_config
    return Prompt(
        model=model,
        system=_system(request.systemInstruction) or _system(request.system_instruction),
        messages=[message for turn in turns for message in turn.messages],
        tools=offered.tools,
        stream=method == "streamGenerateContent",
        schema=_schema(config),
        must_call=_must_call(request.toolConfig or request.tool_config),
        max_tokens=count(field(config or {}, "maxOutputTokens")) or None,
        sent=Sent(request, turns, offered),
    )


def _schema(config: dict[str, Any] | None) -> Any:
    if not config or field(config, "responseMimeType") != "application/json":
        return None
    return field(config, "responseJsonSchema") or field(config, "responseSchema") or {}


def _must_call(config: dict[str, Any] | None) -> str | None:
    if not config:
        return None
    calling = field(config, "functionCallingConfig") or {}
    if calling.get("mode") != "ANY":
        return None
    names = field(calling, "allowedFunctionNames") or []
    return string(names[0]) if len(names) == 1 else ANY_TOOL


@Memo
def _system(instruction: Any) -> str:
    return text_of(instruction.get("parts") if isinstance(instruction, dict) else instruction)


@Memo
def _turn(content: Any) -> Piece:
    return piece(content, _messages(content))


def _messages(content: Any) -> list[Message]:
    parts = as_list(content.get("parts") or [])
    said = texts([part for part in parts if not part.get("thought")])
    results = [_result(result) for result in _each(parts, "functionResponse")]
    if content.get("role") == "model":
        return [Message("assistant", "".join(said), read_calls(parts)), *results]
    return results_then_user(results, said)


def read_calls(parts: list[Any]) -> list[ToolCall]:
    calls = _each(parts, "functionCall")
    return [ToolCall(string(call.get("id")), string(call["name"]), call.get("args") or {}) for call in calls]


def _result(result: Any) -> Message:
    response = result.get("response") or {}
    # The API wants an object, so clients wrap plain results under a key of their choice.
    wrapped = [response[key] for key in ("output", "result", "error") if key in response and len(response) == 1]
    text = json_text(wrapped[0] if wrapped else response)
    return Message("tool", text, call_id=string(result.get("id")), is_error=bool(response.get("error")))


@Memo
def _offered(tools: Any) -> Piece:
    return piece(tools, tools=[tool for group in as_list(tools or []) for tool in _tools(group)])


def _tools(group: Any) -> list[Tool]:
    tools = [_function(declared) for declared in field(group, "functionDeclarations") or ()]
    for key in (*_HOSTED, "computerUse"):
        name = _snake_case(key)
        if group.get(key) is not None or group.get(name) is not None:  # Its settings are usually empty.
            tools.append(Tool(name, builtin=name, hosted=key in _HOSTED))
    return tools


def _function(declared: Any) -> Tool:
    parameters = field(declared, "parametersJsonSchema") or declared.get("parameters")
    return Tool(string(declared["name"]), string(declared.get("description")), parameters)
