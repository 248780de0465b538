"""The board as an MCP server, over streamable HTTP."""

from collections.abc import MutableMapping
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from scrimmage import __version__
from scrimmage.board.board import Board
from scrimmage.board.referee import Refused
from scrimmage.history.log import encode
from scrimmage.web import Request, Response


async def answer(board: Board, agent: str, request: Request) -> Response:
    """Each request gets a server of its own, bound to its token's agent, so there is no session to lose or share."""
    crashes: list[Exception] = []

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        tools = board.tools.values()
        return types.ListToolsResult(
            tools=[types.Tool(name=t.name, description=t.description, input_schema=t.schema) for t in tools]
        )

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = await board.call(agent, params.name, params.arguments or {}, request)
            return types.CallToolResult(content=[types.TextContent(text=encode(result).decode())])
        except Refused as refusal:
            return types.CallToolResult(content=[types.TextContent(text=str(refusal))], is_error=True)
        except Exception as error:
            crashes.append(error)  # The SDK would tell only the client, and the run could still pass.
            raise

    server = Server("board", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
    sessions = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with sessions.run():
        response = await _through_asgi(sessions, request)
    if crashes:
        raise crashes[0]
    return response


async def _through_asgi(sessions: StreamableHTTPSessionManager, request: Request) -> Response:
    response, chunks = Response(), []
    unread = [{"type": "http.request", "body": request.body}]

    async def receive() -> dict[str, Any]:
        if unread:
            return unread.pop()
        await request.hung_up()
        return {"type": "http.disconnect"}

    async def send(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            response.status = message["status"]
            response.headers = {k.decode(): v.decode() for k, v in message["headers"] if k != b"content-length"}
        else:
            chunks.append(message.get("body", b""))

    headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": request.method, "path": request.path, "query_string": b"", "headers": headers}
    await sessions.handle_request(scope, receive, send)
    response.body = b"".join(chunks)
    return response
