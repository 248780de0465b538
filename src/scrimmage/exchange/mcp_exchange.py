"""A call of an MCP tool, over stdio or over HTTP."""

from collections.abc import Callable

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.channels import MCP
from scrimmage.exchange.outside_exchange import OutsideExchange, padded
from scrimmage.web import Response
from scrimmage.wire import mcp


class McpExchange(OutsideExchange, kw_only=True):
    """The `meaning` of its outcome is the JSON-RPC reply."""

    channel = MCP

    server: str
    message: mcp.Message
    on_death: Callable[[], None] | None = None
    """Set for a server over HTTP, which has no process here to be killed."""

    @property
    def is_over_http(self) -> bool:
        return self.on_death is not None

    def reply(self, reply: mcp.Json) -> Outcome:
        return Outcome(Response.json(reply), reply)

    def tool_error(self, message: str) -> Outcome:
        return self.reply(self.message.result(mcp.text_result(message, is_error=True)))

    def error(self, status: int, message: str, retry_after: float | None = None, code: str | None = None) -> Outcome:
        reply = self.message.error(mcp.INTERNAL_ERROR, message)
        return Outcome(Response.json(reply, status).asking_to_wait(retry_after), reply)

    def empty(self) -> Outcome:
        return self.reply(self.message.result({"content": [], "isError": False}))

    def malformed(self) -> Outcome:
        """A client skips a line that is not JSON and waits on, so it is the result that is wrong."""
        return self.reply(self.message.result({"content": "broken"}))

    def lost(self) -> Outcome:
        """A pipe loses nothing, so there the call ends as it does when the client has waited too long."""
        if self.is_over_http:
            return self.dropped()
        return self.reply(self.message.error(mcp.TIMED_OUT, "Request timed out"))

    def enlarged(self, whole: Outcome, size: int) -> Outcome:
        result = (whole.meaning or {}).get("result")
        if not isinstance(result, dict):
            return whole
        result = result | {"content": [{"type": "text", "text": padded(mcp.text_of(result), size)}]}
        return self.reply(self.message.result(result))
