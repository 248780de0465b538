"""The board over HTTP: plain JSON here, and the way to MCP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any
from urllib.parse import parse_qs, unquote

import msgspec

from scrimmage.roster.board import mcp
from scrimmage.roster.board.board import Board
from scrimmage.roster.board.refusals import Refused
from scrimmage.scenario.agents import Agent
from scrimmage.text.decoding import decode_text
from scrimmage.web import Request, Response, Site

PATH = "/board"

_STATUS = {"invalid": 400, "role": 403, "unknown": 404, "conflict": 409}


@asynccontextmanager
async def serve(board: Board, site: Site) -> AsyncIterator[str]:
    """Puts the board on the site, and gives its URL."""
    async with AsyncExitStack() as stack:
        site.mount(PATH + "/", _Routes(board).answer)
        stack.callback(asyncio.create_task(board.keep_time()).cancel)
        yield site.url + PATH


class _Routes:
    def __init__(self, board: Board) -> None:
        self._board = board

    async def answer(self, request: Request) -> Response:
        route = [request.method, *map(unquote, request.path.removeprefix(PATH).strip("/").split("/"))]
        if route == ["GET", "health"]:
            return Response.json({"status": "ok"})
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        caller = self._board.members.bearer(token.strip()) if scheme.lower() == "bearer" else None
        if caller is None:
            return Response.error(401, "the board needs an agent's token: send Authorization: Bearer TOKEN")
        try:
            if request.agent not in (None, caller.name):
                raise self._impersonation(caller.name, request.agent)
            if route[1:] == ["mcp"]:
                return await mcp.answer(self._board, caller.name, request)
            return Response.json(await self._route(route, caller.name, request))
        except Refused as refusal:
            return Response.json({"error": {"message": str(refusal), "kind": refusal.kind}}, _STATUS[refusal.kind])

    async def _route(self, route: list[str], agent: str, request: Request) -> Any:
        board = self._board
        args = _arguments(request.body)
        match route:
            case ["GET", "tools"]:
                tools = board.tools.values()
                return {
                    "tools": [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in tools]
                }
            case ["POST", "tools", tool]:
                return await board.call(agent, tool, args, request)
            case ["GET", "stats"]:
                agents = [member.state for member in board.members if member.state != "removed"]
                counts = {"agents": len(agents), "active": agents.count("active"), "messages": board.mail.count}
                return counts | {"tasks": len(board.tasks), "unfinished": board.tasks.unfinished}
            case ["GET", "agents"]:
                return board.registry.list_agents(agent)
            case ["GET", "agents", name]:
                if board.members[name].state == "removed":
                    raise Refused(f"{name} was removed from the team", "unknown")
                return board.members[name].view()
            case ["POST", "agents", "register"]:
                return await board.in_turn(agent, "spawn_agent", request, lambda: self._register(agent, args))
            case ["POST", "agents", name, "heartbeat"]:
                if name != agent:
                    raise self._impersonation(agent, name)
                return await board.call(agent, "heartbeat", {}, request)
            case ["POST", "agents", name, "hotpath"]:
                return await board.call(
                    agent, "protect_agent", {"name": name, "protected": args.get("hotpath")}, request
                )
            case ["DELETE", "agents", name]:
                force = parse_qs(request.query).get("force", [None])[-1]
                return await board.call(agent, "remove_agent", {"name": name, "force": force}, request)
        raise Refused(f"the board has no {request.method} {request.path}; GET {PATH}/tools lists its tools", "unknown")

    def _register(self, agent: str, args: dict[str, Any]) -> dict[str, Any]:
        """Adds an agent that its caller runs, and gives the caller its token."""
        with self._board.acting(agent, "spawn_agent"):
            try:
                given = msgspec.convert(args, _Registration)
            except msgspec.ValidationError as error:
                raise Refused(str(error), "invalid") from None
            member = self._board.registry.admit(
                given.name, Agent(role=given.role, model=given.model, family=given.family)
            )
            member.protected = given.hotpath
            self._board.members.join(member)
            return member.view() | {"token": member.token}

    def _impersonation(self, agent: str, other: str) -> Refused:
        refusal = Refused(f"this token is {agent}'s, and cannot act as {other}", "role")
        self._board.audit.refused(agent, f"act as {other}", refusal)
        return refusal


class _Registration(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    role: str | None = None
    model: str | None = None
    family: str | None = None
    hotpath: bool = False


def _arguments(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(decode_text(body).strip() or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Refused(f"the body must be a JSON object: {error}", "invalid") from None
