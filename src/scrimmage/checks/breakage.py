"""Finds the earlier step at which a conversation broke."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scrimmage.history import Event, History
from scrimmage.history.payloads.exchange import ObservedRefusal
from scrimmage.history.views import ModelCall, ToolUse, model_calls, model_calls_by_request, tool_calls
from scrimmage.text.words import listing

_LOOKED_BACK = 200
"""Requests that are searched for the last one in which a call was whole."""


class _Halves(NamedTuple):
    """What a request has of one tool call."""

    call: bool
    result: bool


def how_it_broke(history: History, refusal: ObservedRefusal, refused: ModelCall) -> tuple[list[str], list[Event]]:
    """Sentences, and the events that they tell of. There are none where it cannot be told."""
    use = _tool_use(history, refusal, refused)
    origin = _origin(history, refusal, refused, use)
    if origin is None or origin.answer is None or origin.reply is None:
        return [], []
    reply = f"{origin.event.agent}'s reply {origin.request.call}"
    if origin.reply.fault:
        reply += f" (fault: {origin.reply.fault})"
    if use is None:
        lines = [f"it comes from {reply}"]
    else:
        together = [other.call.tool for other in tool_calls(history) if other.call.request == use.call.request]
        together.remove(use.call.tool)
        lines = [
            f"{use.call.tool} was called in {reply}" + (f", together with {listing(together)}" if together else "")
        ]
    events = [origin.answer]
    if origin.event.agent != refused.event.agent:
        lines.append(f"the conversation then passed from {origin.event.agent} to {refused.event.agent}")
    if use:
        for line, cited in _losses(history, use, refused):
            lines.append(line)
            events += cited
    return lines, events


def _tool_use(history: History, refusal: ObservedRefusal, refused: ModelCall) -> ToolUse | None:
    earlier = [use for use in tool_calls(history) if use.event.seq < refused.event.seq]
    named = [use for use in earlier if use.call.id in refusal.calls or use.call.tool in refusal.calls]
    own = [use for use in named if use.event.agent == refused.event.agent]
    return next(reversed(own or named), None)


def _origin(history: History, refusal: ObservedRefusal, refused: ModelCall, use: ToolUse | None) -> ModelCall | None:
    """The call whose reply gave the offending message."""
    request = use.call.request if use else refusal.issued_at
    if request is not None:
        return model_calls_by_request(history).get(request)
    if refusal.calls:
        return None
    with_calls = {use.call.request for use in tool_calls(history)}
    for call in _before(history, refused):
        if call.reply and call.reply.text == refusal.said and (refusal.said or call.event.seq not in with_calls):
            return call
    return None


def _losses(history: History, use: ToolUse, refused: ModelCall) -> Iterator[tuple[str, list[Event]]]:
    messages = history.content_list(refused.request.messages)
    has = _halves(messages, use)
    if has.call == has.result:
        return
    for call in _before(history, refused)[:_LOOKED_BACK]:
        if call.event.seq < use.event.seq:
            break
        earlier = history.content_list(call.request.messages)
        if all(_halves(earlier, use)):
            whole = f"{call.event.agent}'s request {call.request.call} still had the call and its result"
            lost = "result" if has.call else "call"
            yield (
                f"{whole}, in {len(earlier)} messages; this one has {len(messages)}, and lost the {lost}",
                [call.event],
            )
            return
    yield "its result was never sent to a model" if has.call else "its result came back without it", []


def _halves(messages: list[Any], use: ToolUse) -> _Halves:
    id = use.call.id
    has_call = any(call.get("id") == id for message in messages for call in message.get("calls", ()))
    return _Halves(has_call, any(message.get("call_id") == id for message in messages))


def _before(history: History, refused: ModelCall) -> list[ModelCall]:
    """The latest first."""
    return [call for call in reversed(model_calls(history)) if call.event.seq < refused.event.seq]
