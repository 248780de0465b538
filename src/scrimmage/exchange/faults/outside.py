"""Faults that only an outside call can have."""

from typing import TYPE_CHECKING

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.channels import HTTP, MCP, Channel
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection, is_sound
from scrimmage.spec import Context, Count, Invalid, Problems
from scrimmage.web.messages import MAX_BODY_BYTES

if TYPE_CHECKING:
    from scrimmage.exchange.mcp_exchange import McpExchange
    from scrimmage.exchange.outside_exchange import OutsideExchange

_HUGE_BYTES = 4 * 2**20
"""About a million tokens, which fills any context window."""


class LostReply(Fault, frozen=True):
    usual_channel = HTTP
    story = "{request} had its effect, and its reply was lost"

    async def apply(self, injection: Injection["OutsideExchange"]) -> Outcome:
        outcome = await injection.proceed()
        if outcome.fault or outcome.rest or not injection.exchange.answered_by:
            return outcome
        injection.record()
        return injection.spoilt(injection.exchange.lost())


class Huge(Fault, frozen=True):
    usual_channel = HTTP
    story = "the reply to {request} was huge"

    size: Count | None = None
    """For huge: how many bytes are added to the reply; 4 MiB unless said."""

    def problems(self, context: Context) -> Problems:
        yield from super().problems(context)
        if self.size and self.size > MAX_BODY_BYTES:
            yield Invalid("this is more than a reply may hold", f"write at most {MAX_BODY_BYTES}", ["size"])

    async def apply(self, injection: Injection["OutsideExchange"]) -> Outcome:
        whole = await injection.proceed()
        if not is_sound(whole):
            return whole
        injection.record()
        return injection.spoilt(injection.exchange.enlarged(whole, self.size or _HUGE_BYTES))


class ToolError(Fault, frozen=True):
    usual_channel = MCP
    story = "{request} failed with a tool error"

    message: str | None = None
    """For tool_error: what the tool says."""

    @classmethod
    def channels(cls) -> list[Channel]:
        return [MCP]

    async def apply(self, injection: Injection["McpExchange"]) -> Outcome:
        injection.record()
        return injection.spoilt(injection.exchange.tool_error(self.message or "Scrimmage injected this error"))
