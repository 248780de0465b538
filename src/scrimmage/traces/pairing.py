"""Finds the gateway request behind each model span."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

from msgspec import Struct

from scrimmage.history import History
from scrimmage.history.views import ModelCall, model_calls
from scrimmage.traces.calls import TracedModelCall
from scrimmage.traces.operation import Operation

_SLACK = 0.005
"""Seconds by which two processes' readings of one clock may disagree. Node's is coarse."""
_NEAREST = 64
_COMPARED_LENGTH = 100

Features = dict[str, object]
"""What tells one call from another. A span may leave any of it out."""


class _Candidate(Struct, gc=False):
    operation: Operation
    request: int
    differences: int
    """The features in which the two disagree."""
    seconds_apart: float

    def rank(self) -> tuple[int, float, int]:
        return self.differences, self.seconds_apart, self.request


def pair_requests(operations: list[Operation], history: History, clock: Callable[[int], float]) -> dict[Operation, int]:
    """A request belongs to a span that encloses it. Among overlapping spans, content decides, and then time."""
    calls = model_calls(history)
    times = [call.event.t for call in calls]
    seen = {call.event.seq: _seen_by_gateway(call, history) for call in calls}
    candidates = []
    for operation in operations:
        if operation.kind != "model":
            continue
        told = _told_by_span(TracedModelCall.of(operation))
        start = clock(operation.span.start)
        end = clock(operation.span.end)
        first = bisect_left(times, start - _SLACK)
        last = min(bisect_right(times, end + _SLACK), first + _NEAREST)
        for call in calls[first:last]:
            features = seen[call.event.seq]
            differences = sum(features.get(name, value) != value for name, value in told.items() if value)
            apart = abs(call.event.t - start) + abs(end - (call.answer or call.event).t)
            candidates.append(_Candidate(operation, call.event.seq, differences, apart))
    paired: dict[Operation, int] = {}
    taken: set[int] = set()
    for candidate in sorted(candidates, key=_Candidate.rank):
        if candidate.request not in taken and candidate.operation not in paired:
            paired[candidate.operation] = candidate.request
            taken.add(candidate.request)
    return paired


def _told_by_span(call: TracedModelCall) -> Features:
    operation = call.operation
    features: Features = {
        "agent": operation.agent,
        "replied": not operation.span.error,
        "system": call.system,
        "asked": call.text[:_COMPARED_LENGTH],
        "answered": call.reply and call.reply.text[:_COMPARED_LENGTH],
    }
    if call.messages:
        features["last_result"] = call.messages[-1].call_id
    if call.reply and call.reply.calls:
        features["first_call"] = call.reply.calls[0].id
    if operation.usage:
        features["tokens"] = (operation.usage.input_tokens, operation.usage.output_tokens)
    return features


def _seen_by_gateway(call: ModelCall, history: History) -> Features:
    last_message = history.content(call.request.messages) or {}
    features: Features = {
        "replied": call.reply is not None,
        "system": history.content(call.request.system),
        "asked": call.request.text[:_COMPARED_LENGTH],
        "last_result": last_message.get("call_id"),
        "answered": None,
        "first_call": None,
        "tokens": None,
    }
    if call.event.agent != "main":  # That only says that the gateway could not tell.
        features["agent"] = call.event.agent
    if call.reply:
        features["answered"] = call.reply.text[:_COMPARED_LENGTH]
        features["tokens"] = (call.reply.usage.input_tokens, call.reply.usage.output_tokens)
        reply = history.content(call.reply.reply) or {}
        if reply.get("calls"):
            features["first_call"] = reply["calls"][0]["id"]
    return features
