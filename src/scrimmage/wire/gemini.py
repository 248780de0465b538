"""Gemini generateContent. Its API takes each field's name in camel case or in snake case."""

import math
import re
from functools import cache
from typing import Any
from urllib.parse import unquote

from msgspec import Raw, Struct
from msgspec.json import Decoder

from scrimmage.text.encoding import encode
from scrimmage.wire.model import ANY_TOOL, Message, Prompt, Refusal, Reply, Tool, ToolCall, Usage
from scrimmage.wire.reading import ABSENT, Memo, as_list, count, results_then_user, string, text_of, texts
from scrimmage.wire.writing import json_text, pieces

NAME = "gemini"
PROVIDER = "google"
ENDING = re.compile(rb'"(?:finishReason|blockReason)": ?"')

_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    499: "CANCELLED",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


class _Request(Struct):
    contents: list[Raw] | dict[str, Any]
    tools: Raw = ABSENT
    systemInstruction: Raw = ABSENT
    system_instruction: Raw = ABSENT
    generationConfig: dict[str, Any] | None = None
    generation_config: dict[str, Any] | None = None
    toolConfig: dict[str, Any] | None = None
    tool_config: dict[str, Any] | None = None


_decode = Decoder(_Request).decode


def _get(holder: Any, name: str) -> Any:
    """The field with this name in camel case, or else in snake case."""
    return holder.get(name) or holder.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def _each(parts: list[Any], name: str) -> list[Any]:
    """This field of each part that has it."""
    fields = [_get(part, name) for part in parts]
    return [field for field in fields if field]


def read_prompt(body: bytes, path: str) -> Prompt:
    request = _decode(body)
    model, _, method = unquote(path).rpartition("/models/")[2].rpartition(":")
    contents = request.contents
    if isinstance(contents, dict):
        contents = [Raw(encode(contents))]
    return Prompt(
        model=model,
        system=_system(request.systemInstruction) or _system(request.system_instruction),
        messages=[message for content in contents for message in _turn(content)],
        tools=_tools(request.tools),
        stream=method == "streamGenerateContent",
        schema=_schema(request.generationConfig or request.generation_config),
        must_call=_must_call(request.toolConfig or request.tool_config),
    )


def _schema(config: dict[str, Any] | None) -> Any:
    if not config or _get(config, "responseMimeType") != "application/json":
        return None
    return _get(config, "responseJsonSchema") or _get(config, "responseSchema") or {}


def _must_call(config: dict[str, Any] | None) -> str | None:
    if not config:
        return None
    calling = _get(config, "functionCallingConfig") or {}
    if calling.get("mode") != "ANY":
        return None
    names = _get(calling, "allowedFunctionNames") or []
    return string(names[0]) if len(names) == 1 else ANY_TOOL


@Memo
def _system(instruction: Any) -> str:
    return text_of(instruction.get("parts") if isinstance(instruction, dict) else instruction)


@Memo
def _turn(content: Any) -> list[Message]:
    parts = as_list(content.get("parts") or [])
    said = texts([part for part in parts if not part.get("thought")])
    results = [_result(result) for result in _each(parts, "functionResponse")]
    if content.get("role") == "model":
        return [Message("assistant", "".join(said), _calls(parts)), *results]
    return results_then_user(results, said)


def _calls(parts: list[Any]) -> list[ToolCall]:
    calls = _each(parts, "functionCall")
    return [ToolCall(string(call.get("id")), string(call["name"]), call.get("args") or {}) for call in calls]


def _result(result: Any) -> Message:
    response = result.get("response") or {}
    # The API wants an object, so clients wrap plain results under a key of their choice.
    wrapped = [response[key] for key in ("output", "result", "error") if key in response and len(response) == 1]
    text = json_text(wrapped[0] if wrapped else response)
    return Message("tool", text, call_id=string(result.get("id")), is_error=bool(response.get("error")))


@Memo
def _tools(tools: Any) -> list[Tool]:
    return [
        Tool(
            string(tool["name"]),
            string(tool.get("description")),
            _get(tool, "parametersJsonSchema") or tool.get("parameters"),
        )
        for group in as_list(tools or [])
        for tool in _get(group, "functionDeclarations") or ()
    ]


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    parts = _parts(reply, (reply.thinking,), (reply.text,))
    return _chunk(parts or [{"text": ""}], prompt, serial, reply.usage)


def write_stream(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    parts = _parts(reply, pieces(reply.thinking), pieces(reply.text))
    # As with the real API, parallel calls arrive together, in the chunk that finishes.
    split = len(parts) - max(1, len(reply.calls))
    chunks = [_chunk([part], prompt, serial) for part in parts[:split]]
    chunks.append(_chunk(parts[split:] or [{"text": ""}], prompt, serial, reply.usage))
    return b"".join([b"data: %s\r\n\r\n" % chunk for chunk in chunks])


def write_error(refusal: Refusal) -> Any:
    usual = "INTERNAL" if refusal.status >= 500 else "INVALID_ARGUMENT"
    status = _STATUSES.get(refusal.status, usual)
    error = {"code": refusal.status, "message": refusal.message, "status": status}
    if refusal.retry_after is not None:  # Google's clients read this, and not the header.
        delay = f"{math.ceil(refusal.retry_after * 1000) / 1000:g}s"
        error["details"] = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return {"error": error}


def _parts(reply: Reply, thoughts: tuple[str, ...], said: tuple[str, ...]) -> list[dict[str, Any]]:
    return [
        *({"text": text, "thought": True} for text in thoughts if text),
        *({"text": text} for text in said if text),
        *({"functionCall": {"id": call.id, "name": call.name, "args": call.args}} for call in reply.calls),
    ]


def _chunk(parts: list[dict[str, Any]], prompt: Prompt, serial: int, usage: Usage | None = None) -> bytes:
    """The one with `usage` is the last."""
    candidate: dict[str, Any] = {"content": {"role": "model", "parts": parts}, "index": 0}
    chunk: dict[str, Any] = {"candidates": [candidate], "modelVersion": prompt.model, "responseId": f"gen-{serial}"}
    if usage:
        candidate["finishReason"] = "STOP"
        chunk["usageMetadata"] = {
            "promptTokenCount": usage.input_tokens,
            "cachedContentTokenCount": usage.cached_tokens,
            "candidatesTokenCount": usage.output_tokens,
            "totalTokenCount": usage.input_tokens + usage.output_tokens,
        }
    return encode(chunk)


def read_reply(chunks: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    firsts = [chunk["candidates"][0] for chunk in chunks if chunk.get("candidates")]
    parts = [part for first in firsts for part in (first.get("content") or {}).get("parts") or ()]
    usage: Any = next((chunk["usageMetadata"] for chunk in reversed(chunks) if "usageMetadata" in chunk), {})
    return Reply(
        "".join(texts([part for part in parts if not part.get("thought")])),
        _calls(parts),
        "".join(texts([part for part in parts if part.get("thought")])),
        Usage(
            count(usage.get("promptTokenCount")) + count(usage.get("toolUsePromptTokenCount")),
            count(usage.get("candidatesTokenCount")) + count(usage.get("thoughtsTokenCount")),
            count(usage.get("cachedContentTokenCount")),
        ),
    )
