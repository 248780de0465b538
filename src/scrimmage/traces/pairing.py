"""Finds the gateway request behind each model span."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

from scrimmage.history import Event, History
from scrimmage.traces.events import Exchange
from scrimmage.traces.steps import Step

_SLACK = 0.005
"""Seconds by which two processes' readings of one clock may disagree. Node's is coarse."""
_NEAREST = 64

Marks = dict[str, object]
"""What tells one call from another. A span may leave any of it out."""


def pair_requests(steps: list[Step], history: History, clock: Callable[[int], float]) -> dict[Step, int]:
    """A request belongs to a span that encloses it. Among overlapping spans, content decides, and then time."""
    requests = history.of("model.requested")
    times = [request.t for request in requests]
    answers = {answer.data.get("request"): answer for answer in history.of("model.replied", "model.failed")}
    seen = {request.seq: _seen(request, answers.get(request.seq, request), history) for request in requests}
    pairs = []
    for step in (step for step in steps if step.kind == "model"):
        told, start, end = _told(Exchange.of(step)), clock(step.span.start), clock(step.span.end)
        first = bisect_left(times, start - _SLACK)
        for request in requests[first : min(bisect_right(times, end + _SLACK), first + _NEAREST)]:
            marks = seen[request.seq]
            differences = sum(marks.get(name, value) != value for name, value in told.items() if value)
            gap = abs(request.t - start) + abs(end - answers.get(request.seq, request).t)
            pairs.append((differences, gap, request.seq, step))
    paired: dict[Step, int] = {}
    taken: set[int] = set()
    for _, _, seq, step in sorted(pairs, key=lambda pair: pair[:3]):
        if seq not in taken and step not in paired:
            paired[step] = seq
            taken.add(seq)
    return paired


def _told(exchange: Exchange) -> Marks:
    step = exchange.step
    return {
        "agent": step.agent,
        "replied": not step.span.error,
        "system": exchange.system,
        "asked": exchange.text[:100],
        "answered": exchange.reply.text[:100],
        "last_result": exchange.messages[-1].call_id if exchange.messages else None,
        "first_call": exchange.reply.calls[0].id if exchange.reply.calls else None,
        "tokens": step.usage and (step.usage.input_tokens, step.usage.output_tokens),
    }


def _seen(request: Event, answer: Event, history: History) -> Marks:
    usage = answer.data.get("usage") or {}
    calls = (history.content(answer.data.get("reply")) or {}).get("calls")
    return {
        **({} if request.agent == "main" else {"agent": request.agent}),
        "replied": answer.type == "model.replied",
        "system": history.content(request.data.get("system")),
        "asked": str(request.data.get("text"))[:100],
        "answered": str(answer.data.get("text"))[:100],
        "last_result": (history.content(request.data.get("messages")) or {}).get("call_id"),
        "first_call": calls[0]["id"] if calls else None,
        "tokens": (usage.get("input_tokens"), usage.get("output_tokens")),
    }
