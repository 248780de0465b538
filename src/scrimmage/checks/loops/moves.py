"""What agents did, as far as it bears on loops: tool calls, hand-offs and deliveries of work."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import msgspec
from msgspec import Struct

from scrimmage.history import Event, History
from scrimmage.history.handoffs import handoffs
from scrimmage.history.payloads.work import TaskCompleted, TaskSubmitted
from scrimmage.history.views import ToolUse, model_calls_by_request, tool_calls

_canonical = msgspec.json.Encoder(order="sorted").encode


class Move(Struct, gc=False):
    """With neither a `use` nor a `target`, it is the delivery of work."""

    event: Event
    use: ToolUse | None = None
    target: str | None = None
    """Whom a hand-off goes to."""
    signature: bytes = b""
    """Two calls have the same one if they have the same tool and arguments."""
    conversation: str | None = None


def moves_of(history: History, ignored_tools: Sequence[str]) -> list[Move]:
    """In order. `ignored_tools` are names or globs."""
    moves = {event.seq: Move(event) for event in history.of(TaskSubmitted.TYPE, TaskCompleted.TYPE)}
    for handoff in handoffs(history):
        moves[handoff.event.seq] = Move(handoff.event, target=handoff.target)
    calls = model_calls_by_request(history)
    for use in tool_calls(history):
        seq = use.event.seq
        if ignored_tools and any(fnmatchcase(use.call.tool, pattern) for pattern in ignored_tools):
            moves.pop(seq, None)
        elif seq not in moves:
            move = moves[seq] = Move(use.event, use, signature=_canonical([use.call.tool, use.call.args]))
            if asked := calls.get(use.call.request):
                move.conversation = asked.request.conversation
    return [moves[seq] for seq in sorted(moves)]
