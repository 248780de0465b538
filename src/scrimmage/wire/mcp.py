"""What a server and a watcher need of the Model Context Protocol.

It does without the MCP SDK, since agent frameworks pin versions of that which exclude each other.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from scrimmage import __version__
from scrimmage.text.json_text import as_json
from scrimmage.wire.reading import MALFORMED, parse

Json = dict[str, Any]

WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
WITHOUT_HANDSHAKE = ("2026-07-28",)
"""Versions of the protocol in which each request stands alone."""

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
TIMED_OUT = -32001
UNSUPPORTED_VERSION = -32022

_CAPABILITIES = {"tools": {"listChanged": False}}
DISCOVERED = {"supportedVersions": WITHOUT_HANDSHAKE, "capabilities": _CAPABILITIES}
_NOT_TO_BE_CACHED = {"cacheScope": "private", "ttlMs": 0}


class Message(Struct):
    """A request, a notification or a reply."""

    jsonrpc: Literal["2.0"]
    id: int | str | None = None
    method: str | None = None
    params: Json | None = None

    @classmethod
    def read(cls, raw: bytes) -> "Message | None":
        """None for anything else."""
        try:
            return msgspec.convert(parse(raw), cls)
        except MALFORMED:
            return None

    @property
    def is_request(self) -> bool:
        return self.id is not None and self.method is not None

    @property
    def tool(self) -> str | None:
        """Its name, if this calls one."""
        return str(self.param("name")) if self.is_request and self.method == "tools/call" else None

    @property
    def args(self) -> Any:
        return self.param("arguments") or {}

    @property
    def stands_alone(self) -> bool:
        """Whether its version of the protocol has no handshake."""
        meta = self.param("_meta")
        return isinstance(meta, dict) and "io.modelcontextprotocol/protocolVersion" in meta

    def param(self, name: str) -> Any:
        return (self.params or {}).get(name)

    def is_answered_by(self, other: object) -> bool:
        return isinstance(other, dict) and "method" not in other and other.get("id") == self.id

    def result(self, result: Json) -> Json:
        if self.stands_alone:
            result = self.required_fields() | result
        return {"jsonrpc": "2.0", "id": self.id, "result": result}

    def required_fields(self) -> Json:
        """What every result has where there is no handshake."""
        cached = {} if self.method == "tools/call" else _NOT_TO_BE_CACHED
        return {"resultType": "complete", **cached}

    def error(self, code: int, message: str, **more: object) -> Json:
        return {"jsonrpc": "2.0", "id": self.id, "error": {"code": code, "message": message, **more}}


NO_MESSAGE = Message("2.0")
"""In place of what could not be read as one."""


def agreed(version: object) -> object:
    """The version that a server answers a client's wish with."""
    return version if version in WITH_HANDSHAKE else WITH_HANDSHAKE[-1]


def welcome(version: object, server: str) -> Json:
    """The result of `initialize`, for a server that has only tools."""
    return {"protocolVersion": agreed(version), "capabilities": _CAPABILITIES, "serverInfo": _about(server)}


def signature(server: str) -> Json:
    """How a result names its server where there is no handshake."""
    return {"_meta": {"io.modelcontextprotocol/serverInfo": _about(server)}}


def _about(server: str) -> Json:
    return {"name": server, "version": __version__}


def text_result(text: str, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def text_of(result: Json) -> str:
    """What a tool's result says. A picture or a sound is only named."""
    content = result.get("content")
    if not isinstance(content, list):
        return as_json(result)
    if not content and "structuredContent" in result:
        return as_json(result["structuredContent"])
    return "\n".join(map(_text_of_block, content))


def _text_of_block(block: Any) -> str:
    match block:
        case {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"type": kind}:
            return f"({kind})"
    return as_json(block)
