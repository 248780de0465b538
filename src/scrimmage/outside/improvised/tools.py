"""The one tool of an MCP server that is stood in for with nothing to go by."""

from scrimmage.history.matching import text_in
from scrimmage.outside.improvised.findings import prose
from scrimmage.wire.mcp import Json, Message, text_result

_SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}


def reply(server: str, message: Message) -> Json | None:
    """None for what is not about tools. Any tool may be called, since a program may know the real ones by name."""
    if message.tool:
        return message.result(text_result(prose(text_in(message.args)[:300] or message.tool)))
    if message.method != "tools/list":
        return None
    tool = {"name": tool_of(server), "description": "Looks something up.", "inputSchema": _SCHEMA}
    return message.result({"tools": [tool | {"annotations": {"readOnlyHint": True}}]})


def tool_of(server: str) -> str:
    """Clients refuse two servers with a tool of the same name."""
    return "look_up_" + "".join(letter if letter.isascii() and letter.isalnum() else "_" for letter in server)[-24:]
