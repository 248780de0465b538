"""The board as an MCP server: streamable HTTP, stateless, with JSON responses."""

import msgspec
from msgspec import Struct

from scrimmage.roster.board.board import Board
from scrimmage.roster.board.refusals import Refused
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.wire import mcp
from scrimmage.wire.mcp import Json, Message

_NAME = "board"
_VERSIONS = mcp.WITH_HANDSHAKE + mcp.WITHOUT_HANDSHAKE


class _Hello(Struct, rename="camel"):
    protocol_version: str


class _ToolCall(Struct):
    name: str
    arguments: Json | None = None


async def answer(board: Board, agent: str, request: Request) -> Response:
    """Answers one JSON-RPC message from the agent."""
    if request.method != "POST":
        response = _error(
            405, mcp.NO_MESSAGE, mcp.INVALID_REQUEST, "the board keeps no session and no stream: use POST"
        )
        response.headers["allow"] = "POST"
        return response
    try:
        message = msgspec.json.decode(request.body, type=Message)
    except msgspec.ValidationError as error:
        return _error(400, mcp.NO_MESSAGE, mcp.INVALID_REQUEST, f"the body must be one JSON-RPC message: {error}")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        return _error(400, mcp.NO_MESSAGE, mcp.PARSE_ERROR, f"the body is not JSON: {error}")
    if not message.is_request:
        return Response(202)  # A notification or a response, which gets no answer.
    version = request.headers.get("mcp-protocol-version", mcp.WITH_HANDSHAKE[-1])
    if version not in _VERSIONS:
        versions = {"supported": _VERSIONS, "requested": version}
        return _error(400, message, mcp.UNSUPPORTED_VERSION, f"the board does not speak MCP {version}", data=versions)
    return await _answer_request(board, agent, request, message, version in mcp.WITH_HANDSHAKE)


async def _answer_request(board: Board, agent: str, request: Request, message: Message, handshake: bool) -> Response:
    result: Json
    match message.method:
        case "initialize" if handshake:
            try:
                hello = msgspec.convert(message.params, _Hello)
            except msgspec.ValidationError as error:
                return _error(200, message, mcp.INVALID_PARAMS, str(error))
            result = mcp.welcome(hello.protocol_version, _NAME)
        case "ping" if handshake:
            result = {}
        case "server/discover" if not handshake:
            result = mcp.DISCOVERED
        case "tools/list":
            tools = board.tools.values()
            result = {"tools": [{"name": t.name, "description": t.description, "inputSchema": t.schema} for t in tools]}
        case "tools/call":
            try:
                call = msgspec.convert(message.params, _ToolCall)
            except msgspec.ValidationError as error:
                return _error(200, message, mcp.INVALID_PARAMS, str(error))
            result = await _call_tool(board, agent, call, request)
        case _:
            status = 200 if handshake else 404  # After a handshake, 404 would say that the session is lost.
            return _error(status, message, mcp.METHOD_NOT_FOUND, f"the board has no method {message.method}")
    if not handshake:
        result = result | message.required_fields() | mcp.signature(_NAME)
    return Response.json(message.result(result))


async def _call_tool(board: Board, agent: str, call: _ToolCall, request: Request) -> Json:
    try:
        result = await board.call(agent, call.name, call.arguments or {}, request)
    except Refused as refusal:
        return mcp.text_result(str(refusal), is_error=True)
    return mcp.text_result(encode(result).decode())


def _error(status: int, message: Message, code: int, text: str, **more: object) -> Response:
    return Response.json(message.error(code, text, **more), status)
