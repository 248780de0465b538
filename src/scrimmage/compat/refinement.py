"""The state machine of Quadracode's refinement protocol."""

from scrimmage.checks.machines import Edge
from scrimmage.compat.triggers import ENUM, MODE
from scrimmage.history import EventPattern
from scrimmage.history.payloads.work import ReviewRejected


def _spelt(*modes: str) -> list[str]:
    """Each as its value, and as Python prints it."""
    return [*modes, *(f"{ENUM}.{mode}" for mode in modes)]


_BLOCKED = _spelt("retry_depletion", "tool_backpressure")
_REFUTED = _spelt("test_failure", "hypothesis_exhausted")

START = "hypothesize"
EDGES = [
    Edge(["hypothesize"], ["execute"], not_={MODE: _BLOCKED}),
    Edge(["execute"], ["test"], not_={MODE: _spelt("tool_backpressure")}),
    Edge(["execute"], ["hypothesize"], only={MODE: _BLOCKED + _spelt("predicted_exhaustion")}),
    Edge(["test"], ["conclude"], not_={MODE: _REFUTED}),
    Edge(["test"], ["hypothesize"], only={MODE: _REFUTED}),
    Edge(["conclude"], ["propose"]),
    Edge(["conclude"], ["execute"], only={MODE: _spelt("context_saturation", "tool_backpressure")}),
    Edge(["propose"], ["hypothesize"], after=EventPattern(ReviewRejected.TYPE)),
]
