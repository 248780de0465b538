"""The MCP channel. Only the calls of tools are exchanges: the rest of the protocol just passes."""

from collections.abc import Awaitable, Callable

from scrimmage.exchange.base import Endpoint, Outcome
from scrimmage.exchange.mcp_exchange import McpExchange
from scrimmage.exchange.pipeline import Pipeline
from scrimmage.history.matching import text_in
from scrimmage.history.payloads.outside import McpCalled, McpFailed, McpReturned
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import spelt
from scrimmage.outside.causes import Credit
from scrimmage.outside.witness import Witness, idempotency_key, why_unheard
from scrimmage.web import Request
from scrimmage.wire import mcp

Ask = Callable[[McpExchange], Awaitable[Outcome]]
"""It sets `answered_by`, and may raise `Unanswerable`."""


class _Call(McpExchange, kw_only=True):
    args: object
    """Without their keys."""
    credit: Credit
    ask: Ask


class McpChannel(Endpoint[_Call]):
    def __init__(self, pipeline: Pipeline, witness: Witness) -> None:
        self._pipeline = pipeline
        self._witness = witness

    async def call(
        self,
        server: str,
        message: mcp.Message,
        request: Request,
        ask: Ask,
        agent: str | None = None,
        on_death: Callable[[], None] | None = None,
    ) -> Outcome:
        keys = self._witness.keys
        keys.look_for_variables(request)
        tool = str(message.tool)
        args = keys.hide(keys.sent(message.args))
        credit = self._witness.causes.credit(text_in(message.args), agent, tool)
        call = _Call(
            agent=credit.agent,
            request=request,
            action=tool,
            targets=[server],
            title=f"call of {tool} on {server}",
            text=f"{server} {tool} {spelt(args)}",
            server=server,
            message=message,
            on_death=on_death,
            args=args,
            credit=credit,
            ask=ask,
        )
        return await self._pipeline.carry(call, self)

    def refuse(self, server: str, message: mcp.Message, error: Unanswerable) -> mcp.Json:
        """For a request that is no call of a tool."""
        about = f"{server} {message.method}" if message.method else f"the MCP server {server}"
        return message.error(mcp.INTERNAL_ERROR, self._witness.fail(error, about))

    def record_request(self, call: _Call) -> None:
        called = McpCalled(
            call=call.number,
            text=call.texts[0],
            cause=call.credit.cause,
            candidates=call.credit.candidates,
            idempotency_key=idempotency_key(call.args),
            server=call.server,
            tool=call.action,
            args=call.args,
        )
        self._witness.called(call, called)

    async def answer(self, call: _Call) -> Outcome:
        try:
            return await call.ask(call)
        except Unanswerable as error:
            told = self._witness.fail(error, call.texts[0], call.seq)
            return call.reply(call.message.error(mcp.INTERNAL_ERROR, told))

    def record_outcome(self, call: _Call, outcome: Outcome) -> None:
        keys = self._witness.keys
        names = {"server": call.server, "tool": call.action}
        reply = outcome.meaning or {}
        result = reply.get("result")
        why = why_unheard(call, outcome)
        if why or not isinstance(result, dict):
            why = why or _complaint_in(reply) or f"it got status {outcome.response.status}, and no result"
            self._witness.ended(call, outcome, McpFailed, **names, message=keys.hide(why), hung_up=call.hung_up)
            return
        text, content = self._witness.excerpt(keys.hide(mcp.text_of(keys.received(result))))
        is_error = result.get("isError") is True
        self._witness.ended(call, outcome, McpReturned, **names, result=text, is_error=is_error, content=content)


def _complaint_in(reply: mcp.Json) -> str | None:
    error = reply.get("error")
    return str(error.get("message")) if isinstance(error, dict) else None
