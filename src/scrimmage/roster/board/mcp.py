"""The board as an MCP server: streamable HTTP, stateless, with JSON responses.

It does without the MCP SDK, since agent frameworks pin versions of that which exclude each other.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from scrimmage import __version__
from scrimmage.roster.board.board import Board
from scrimmage.roster.board.refusals import Refused
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response

Json = dict[str, Any]

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_WITHOUT_HANDSHAKE = ("2026-07-28",)
"""Versions of the protocol in which each request stands alone."""

_SERVER = {"name": "board", "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_NOT_TO_BE_CACHED = {"cacheScope": "private", "ttlMs": 0}

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_METHOD_NOT_FOUND = -32601
_INVALID_PARAMS = -32602
_UNSUPPORTED_VERSION = -32022


class _Message(Struct):
    jsonrpc: Literal["2.0"]
    id: int | str | None = None
    method: str | None = None
    params: Json | None = None


class _Hello(Struct, rename="camel"):
    protocol_version: str


class _ToolCall(Struct):
    name: str
    arguments: Json | None = None


async def answer(board: Board, agent: str, request: Request) -> Response:
    """Answers one JSON-RPC message from the agent."""
    if request.method != "POST":
        response = _error(405, None, _INVALID_REQUEST, "the board keeps no session and no stream: use POST")
        response.headers["allow"] = "POST"
        return response
    try:
        message = msgspec.json.decode(request.body, type=_Message)
    except msgspec.ValidationError as error:
        return _error(400, None, _INVALID_REQUEST, f"the body must be one JSON-RPC message: {error}")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        return _error(400, None, _PARSE_ERROR, f"the body is not JSON: {error}")
    if message.id is None or message.method is None:
        return Response(202)  # A notification or a response, which gets no answer.
    version = request.headers.get("mcp-protocol-version", _WITH_HANDSHAKE[-1])
    if version not in _WITH_HANDSHAKE + _WITHOUT_HANDSHAKE:
        versions = {"supported": _WITH_HANDSHAKE + _WITHOUT_HANDSHAKE, "requested": version}
        return _error(400, message.id, _UNSUPPORTED_VERSION, f"the board does not speak MCP {version}", data=versions)
    return await _answer_request(board, agent, request, message, version in _WITH_HANDSHAKE)


async def _answer_request(board: Board, agent: str, request: Request, message: _Message, handshake: bool) -> Response:
    result: Json
    match message.method:
        case "initialize" if handshake:
            try:
                hello = msgspec.convert(message.params, _Hello)
            except msgspec.ValidationError as error:
                return _error(200, message.id, _INVALID_PARAMS, str(error))
            result = _welcome(hello)
        case "ping" if handshake:
            result = {}
        case "server/discover" if not handshake:
            result = {"supportedVersions": _WITHOUT_HANDSHAKE, "capabilities": _CAPABILITIES}
        case "tools/list":
            tools = board.tools.values()
            result = {"tools": [{"name": t.name, "description": t.description, "inputSchema": t.schema} for t in tools]}
        case "tools/call":
            try:
                call = msgspec.convert(message.params, _ToolCall)
            except msgspec.ValidationError as error:
                return _error(200, message.id, _INVALID_PARAMS, str(error))
            result = await _call_tool(board, agent, call, request)
        case _:
            status = 200 if handshake else 404  # After a handshake, 404 would say that the session is lost.
            return _error(status, message.id, _METHOD_NOT_FOUND, f"the board has no method {message.method}")
    if not handshake:
        result |= {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}}
        if message.method != "tools/call":
            result |= _NOT_TO_BE_CACHED
    return Response.json({"jsonrpc": "2.0", "id": message.id, "result": result})


def _welcome(hello: _Hello) -> Json:
    version = hello.protocol_version
    if version not in _WITH_HANDSHAKE:
        version = _WITH_HANDSHAKE[-1]
    return {"protocolVersion": version, "capabilities": _CAPABILITIES, "serverInfo": _SERVER}


async def _call_tool(board: Board, agent: str, call: _ToolCall, request: Request) -> Json:
    try:
        result = await board.call(agent, call.name, call.arguments or {}, request)
    except Refused as refusal:
        return {"content": [{"type": "text", "text": str(refusal)}], "isError": True}
    return {"content": [{"type": "text", "text": encode(result).decode()}], "isError": False}


def _error(status: int, id: int | str | None, code: int, message: str, **more: object) -> Response:
    return Response.json({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message, **more}}, status)
