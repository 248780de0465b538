"""The state machine of Quadracode's refinement protocol."""

from scrimmage.checks.machines import Edge
from scrimmage.compat.triggers import MODE
from scrimmage.history import EventPattern
from scrimmage.history.payloads.work import ReviewRejected

_BLOCKED = ["retry_depletion", "tool_backpressure"]
_REFUTED = ["test_failure", "hypothesis_exhausted"]

START = "hypothesize"
EDGES = [
    Edge(["hypothesize"], ["execute"], not_={MODE: _BLOCKED}),
    Edge(["execute"], ["test"], not_={MODE: ["tool_backpressure"]}),
    Edge(["execute"], ["hypothesize"], only={MODE: [*_BLOCKED, "predicted_exhaustion"]}),
    Edge(["test"], ["conclude"], not_={MODE: _REFUTED}),
    Edge(["test"], ["hypothesize"], only={MODE: _REFUTED}),
    Edge(["conclude"], ["propose"]),
    Edge(["conclude"], ["execute"], only={MODE: ["context_saturation", "tool_backpressure"]}),
    Edge(["propose"], ["hypothesize"], after=EventPattern(ReviewRejected.TYPE)),
]
