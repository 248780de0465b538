"""Quadracode's refinement protocol: its state machine, and the rejections that its messages carry."""

import re
from contextlib import suppress
from typing import Any

from scrimmage.checks.machines import Edge
from scrimmage.history import EventPattern
from scrimmage.history.payloads.work import ReviewRejected
from scrimmage.spec import SpecError, parse_text, to_data

_MODE = "exhaustion_mode"
_BLOCKED = ["retry_depletion", "tool_backpressure"]
_REFUTED = ["test_failure", "hypothesis_exhausted"]
_REJECTION_FIELDS = {_MODE, "cycle_iteration"}

START = "hypothesize"
EDGES = [
    Edge(["hypothesize"], ["execute"], not_={_MODE: _BLOCKED}),
    Edge(["execute"], ["test"], not_={_MODE: ["tool_backpressure"]}),
    Edge(["execute"], ["hypothesize"], only={_MODE: [*_BLOCKED, "predicted_exhaustion"]}),
    Edge(["test"], ["conclude"], not_={_MODE: _REFUTED}),
    Edge(["test"], ["hypothesize"], only={_MODE: _REFUTED}),
    Edge(["conclude"], ["propose"]),
    Edge(["conclude"], ["execute"], only={_MODE: ["context_saturation", "tool_backpressure"]}),
    Edge(["propose"], ["hypothesize"], after=EventPattern(ReviewRejected.TYPE)),
]


def rejection_in(text: str) -> dict[str, Any] | None:
    """The data of a `review.rejected`, if the message is one: JSON or YAML, perhaps in a code fence."""
    if not all(field in text for field in _REJECTION_FIELDS):
        return None
    if fenced := re.search(r"```\w*\s*\n(.*?)```", text, re.DOTALL):
        text = fenced[1]
    with suppress(SpecError, ValueError):
        [document] = parse_text(text, "a message")
        data = to_data(document)
        if isinstance(data, dict) and data.keys() >= _REJECTION_FIELDS:
            return ReviewRejected(data.get("rationale", "")).to_data() | data
    return None
