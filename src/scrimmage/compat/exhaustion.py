"""The metrics that are in Quadracode's terms: why its agents gave an approach up."""

from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from scrimmage.compat.triggers import MODE, stated_mode
from scrimmage.history import Event, History
from scrimmage.history.lenient import names
from scrimmage.history.payloads.work import ReviewRejected, StateChanged
from scrimmage.metrics.sight import Sight
from scrimmage.metrics.values import Count, case_folded


class Exhaustion(TypedDict):
    exhaustion_triggers: Count | None
    exhaustion_modes: dict[str, Count]


class ReviewNotes(TypedDict):
    exhaustion_mode: str | None
    required_artifacts: list[str]


def exhaustion(history: History, sight: Sight) -> Exhaustion:
    rejections = [_mode(event) for event in history.of(ReviewRejected.TYPE)]
    moves = [_mode(event) for event, change in StateChanged.each(history) if change.valid]
    triggers = _stated(moves) or _stated(rejections)
    return {
        "exhaustion_triggers": sight.count(triggers, StateChanged.TYPE, ReviewRejected.TYPE),
        "exhaustion_modes": case_folded(Counter(mode or "unspecified" for mode in rejections)),
    }


def review_notes(review: Event) -> ReviewNotes:
    return {"exhaustion_mode": _mode(review), "required_artifacts": names(review.get("required_artifacts"))}


def _mode(event: Event) -> str | None:
    return stated_mode(event.get(MODE))


def _stated(modes: Iterable[str | None]) -> int:
    return sum(mode is not None for mode in modes)
