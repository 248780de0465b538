"""Faults on the way between an agent and its model."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from msgspec.structs import replace

from scrimmage.exchange.faults.fault import ON_TOOLS, Fault
from scrimmage.models.call import Answerer, Call, Outcome
from scrimmage.web import Response
from scrimmage.wire.model import Refusal, Reply, ToolCall


async def spoil(fault: Fault, call: Call, answer: Answerer, fired: Callable[[], None]) -> Outcome:
    """The outcome of a call under a fault. `fired` is called unless the fault finds nothing to act on."""
    if fault.do in ON_TOOLS and not call.prompt.tools:
        return await answer(call)
    if fault.do in ("cut_stream", "bad_args"):
        whole = await answer(call)
        if whole.fault or whole.response.status != 200:
            return whole
        outcome = _bad_args(fault, call, whole) if fault.do == "bad_args" else call.cut(whole, drop=not fault.clean)
        if fault.for_ and isinstance(body := outcome.response.body, bytes):
            outcome.response.body = _then_silence(body, fault.for_)
        fired()
        return replace(outcome, fault=fault.do)
    fired()
    if fault.do == "delay":
        await _hold(call, 1 if fault.for_ is None else fault.for_)
        return await answer(call)
    if fault.do == "hang":
        return await unanswered(fault, call, fault.for_)
    if fault.do == "http":
        status = fault.status or 500
        outcome = call.refuse(Refusal(status, fault.message or f"Scrimmage injected this {status}", fault.retry_after))
    elif fault.do == "unknown_tool":
        outcome = _calling(call, fault.tool or "no_such_tool", {} if fault.args is None else fault.args)
    else:
        outcome = call.garble() if fault.do == "malformed" else call.answer(Reply())
    return replace(outcome, fault=fault.do)


async def unanswered(fault: Fault, call: Call, seconds: float | None) -> Outcome:
    """Waits for the client to go, and drops the connection if it has not within so many seconds."""
    await _hold(call, seconds)
    return Outcome(Response(drop=True), None, fault.do)


async def _hold(call: Call, seconds: float | None) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(call.request.hung_up(), seconds)


def _calling(call: Call, tool: str, args: object) -> Outcome:
    # A script does not know this id, so the step that the fault displaced is answered next, as a model would retry.
    return call.answer(Reply(calls=[ToolCall(f"call_fault_{call.seq}", tool, args)]))


async def _then_silence(body: bytes, seconds: float) -> AsyncIterator[bytes]:
    """A client may throw away what arrives together with the break, and act on what arrives before it."""
    yield body
    await asyncio.sleep(seconds)


def _bad_args(fault: Fault, call: Call, whole: Outcome) -> Outcome:
    """The tool is the one that the model meant to call, or else the first on offer."""
    meant = whole.meaning.calls if isinstance(whole.meaning, Reply) else []
    names = [fault.tool, *(tool.name for tool in meant), *(tool.name for tool in call.prompt.tools)]
    tool = next(filter(None, names), "")
    return _calling(call, tool, {"unexpected_argument": True} if fault.args is None else fault.args)
