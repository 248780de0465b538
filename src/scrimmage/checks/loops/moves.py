"""What agents did, as far as it bears on loops: tool calls, hand-offs and deliveries of work."""

from collections import Counter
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


def suspect_moves(history: History, limit: int, ignored_tools: Sequence[str]) -> list[Move]:
    """All moves in order, or none if nothing is handed off and no call is made more than `limit` times in all.

    `ignored_tools` are names or globs.
    """
    uses = [use for use in tool_calls(history) if not use.call.hosted]  # Those are the provider's doing.
    signatures = [_canonical([use.call.tool, use.call.args]) for use in uses]
    if not handoffs(history) and max(Counter(signatures).values(), default=0) <= limit:
        return []
    moves = {event.seq: Move(event) for event in history.of(TaskSubmitted.TYPE, TaskCompleted.TYPE)}
    for handoff in handoffs(history):
        moves[handoff.event.seq] = Move(handoff.event, target=handoff.target)
    calls = model_calls_by_request(history)
    for use, signature in zip(uses, signatures, strict=True):
        seq = use.event.seq
        if any(fnmatchcase(use.call.tool, pattern) for pattern in ignored_tools):
            moves.pop(seq, None)
        elif seq not in moves:
            move = moves[seq] = Move(use.event, use, signature=signature)
            if asked := calls.get(use.call.request):
                move.conversation = asked.request.conversation
    return [moves[seq] for seq in sorted(moves)]
