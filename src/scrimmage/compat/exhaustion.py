"""The metrics that are in Quadracode's terms: why its agents gave an approach up, and its ledger of refinements."""

from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from scrimmage.history import Event, History
from scrimmage.history.lenient import names
from scrimmage.history.payloads.work import ReviewRejected, StateChanged
from scrimmage.metrics.values import Count


class Exhaustion(TypedDict):
    exhaustion_triggers: Count
    exhaustion_modes: dict[str, Count]


class RefinementLedger(TypedDict):
    refinement_ledger_entries: Count


class ReviewNotes(TypedDict):
    exhaustion_mode: str | None
    required_artifacts: list[str]


def exhaustion(history: History) -> Exhaustion:
    rejections = [_mode(event) for event in history.of(ReviewRejected.TYPE)]
    moves = [_mode(event) for event, change in StateChanged.each(history) if change.valid]
    return {
        "exhaustion_triggers": _stated(moves) or _stated(rejections),
        "exhaustion_modes": dict(Counter(mode or "unspecified" for mode in rejections)),
    }


def refinement_ledger(history: History) -> RefinementLedger:
    return {"refinement_ledger_entries": len(history.of("ledger.appended"))}


def review_notes(review: Event) -> ReviewNotes:
    return {"exhaustion_mode": _mode(review), "required_artifacts": names(review.get("required_artifacts"))}


def _mode(event: Event) -> str | None:
    mode = str(event.get("exhaustion_mode"))
    return None if mode.lower() in ("none", "") else mode


def _stated(modes: Iterable[str | None]) -> int:
    return sum(mode is not None for mode in modes)
