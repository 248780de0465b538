"""Answers for an MCP server that is not there: from the scenario, or from the cassette."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import UNSET
from msgspec.json import decode

from scrimmage.exchange.mcp_exchange import McpExchange
from scrimmage.history.payloads.improvised import ObservedStandIn
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import spelt
from scrimmage.outside.hosts import CHECK
from scrimmage.outside.recordings import Asked
from scrimmage.outside.stubs import Chosen, Question, Stubs
from scrimmage.outside.tape import Player, Recorder
from scrimmage.outside.witness import Witness
from scrimmage.scenario.environment import expand
from scrimmage.scenario.mcp import McpServer, ToolAnswer
from scrimmage.text.json_text import as_text
from scrimmage.web import Response
from scrimmage.wire import mcp
from scrimmage.wire.mcp import Json, Message

IMPROVISED = "improvised"
"""Who answers for a server that nobody has declared."""
_ANY_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": True}
_EMPTY_LISTS = {
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_GREETINGS = ("initialize", "server/discover")


class Servers:
    def __init__(
        self, declared: Mapping[str, McpServer], stubs: Stubs, witness: Witness, tape: Recorder | Player, mode: str
    ) -> None:
        """`mode` is that of the models."""
        self.declared = declared
        self._stubs = stubs
        self._witness = witness
        self._keys = witness.keys
        self._tape = tape
        self._mode = mode

    @property
    def are_recorded(self) -> bool:
        return isinstance(self._tape, Recorder)

    def answerer(self, name: str) -> str | None:
        """`scenario` or `cassette`, for a declared server. None where the real one answers."""
        server = self.declared[name]
        if server.tools is not None:
            return "scenario"
        if isinstance(self._tape, Recorder) or not server.is_played(self._mode):
            return None
        return "cassette" if server.record or self._tape.has_server(name) else None

    def reply(self, name: str, answerer: str, message: Message, call: McpExchange | None = None) -> Json:
        """To a request. `call` is its exchange, if it calls a tool. Raises `Unanswerable`."""
        if answerer == IMPROVISED:
            return self._improvised(name, message, call)
        if answerer == "cassette":
            return self._played(name, message)
        tools = self.declared[name].tools or {}
        if message.method == "tools/list":
            return message.result({"tools": [_listed(tool, answers) for tool, answers in tools.items()]})
        if message.tool is None:
            return _commonplace(name, message)
        if message.tool not in tools:
            raise Unanswerable(f"the stand-in for {name} has no tool {message.tool}; add it to its tools", CHECK)
        question = Question(message.args, lambda: spelt(message.args), lambda field: message.args)
        chosen = self._stubs.choose(f"{name}/{message.tool}", tools[message.tool], question, "returns")
        if chosen is None:
            raise Unanswerable(f"none of the answers of {name}'s {message.tool} fits", CHECK)
        return message.result(self._result(chosen))

    def keep(self, name: str, message: Message, reply: Json) -> None:
        """What a real server said."""
        is_always_real = name in self.declared and self.declared[name].record is False
        if isinstance(self._tape, Recorder) and message.method != "ping" and not is_always_real:
            said = {key: reply[key] for key in ("result", "error") if key in reply}
            self._tape.add("mcp", self._asked(name, message), Response(200, Response.json(said).body))

    def _improvised(self, name: str, message: Message, call: McpExchange | None) -> Json:
        from scrimmage.outside.improvised import tools

        how = "recorded"
        reply = None
        if isinstance(self._tape, Player) and self._tape.has_server(name):
            with suppress(Unanswerable):
                reply = self._played(name, message)
        if reply is None:
            how = "plausible"
            reply = tools.reply(name, message) or _commonplace(name, message)
        if call:
            self._witness.stood_in(ObservedStandIn("mcp", call.server, how, call.seq), call.agent)
        elif message.method in _GREETINGS:
            self._witness.stood_in(ObservedStandIn("mcp", name.partition("/")[0], how))
        return reply

    def _played(self, name: str, message: Message) -> Json:
        assert isinstance(self._tape, Player)
        try:
            body = self._tape.play("mcp", self._asked(name, message)).body
        except Unanswerable:
            is_chatter = not str(message.method).startswith(("tools/", "resources/read", "prompts/get"))
            if is_chatter and self._tape.has_server(name):  # Another client may be the one that was recorded.
                return _commonplace(name, message)
            raise
        assert isinstance(body, bytes)
        said = decode(body)
        if not isinstance(said.get("result"), dict):
            return {"jsonrpc": "2.0", "id": message.id, **said}
        if message.method == "initialize":
            said["result"]["protocolVersion"] = mcp.agreed(message.param("protocolVersion"))
        return message.result(said["result"])

    def _asked(self, name: str, message: Message) -> Asked:
        params = {key: value for key, value in (message.params or {}).items() if key != "_meta" and value is not None}
        if message.method in _GREETINGS:
            params = {}
        return Asked(str(message.method), name, body=self._keys.hide(self._keys.sent(params)) or None)

    def _result(self, chosen: Chosen[ToolAnswer]) -> Json:
        answer, variables = chosen
        if answer.error is not None:
            return mcp.text_result(expand(answer.error, variables), is_error=True)
        written: Any = "" if answer.returns is UNSET else answer.returns
        returned = self._stubs.templates.fill({"$file": answer.file} if answer.file else written, variables)
        structured = {"structuredContent": returned} if isinstance(returned, dict) else {}
        return mcp.text_result(as_text(returned)) | structured


def _listed(name: str, answers: list[ToolAnswer]) -> Json:
    description = next((answer.description for answer in answers if answer.description), name)
    schema = next((answer.input_schema for answer in answers if answer.input_schema), _ANY_ARGUMENTS)
    return {"name": name, "description": description, "inputSchema": {"type": "object"} | schema}


def _commonplace(server: str, message: Message) -> Json:
    """What any server that has only tools says."""
    match message.method:
        case "initialize":
            return message.result(mcp.welcome(message.param("protocolVersion"), server))
        case "server/discover":
            return message.result(mcp.DISCOVERED | mcp.signature(server))
        case "ping" | "logging/setLevel":
            return message.result({})
        case str(method) if method in _EMPTY_LISTS:
            return message.result({_EMPTY_LISTS[method]: []})
    return message.error(mcp.METHOD_NOT_FOUND, "Method not found")
