"""All the families together."""

from scrimmage.compat.exhaustion import (
    Exhaustion,
    RefinementLedger,
    ReviewNotes,
    exhaustion,
    refinement_ledger,
    review_notes,
)
from scrimmage.history import History
from scrimmage.history.history import type_counts
from scrimmage.metrics.claims import pair
from scrimmage.metrics.completion import Completion, completion
from scrimmage.metrics.cycles import Cycles, cycles
from scrimmage.metrics.outside import Outside, outside
from scrimmage.metrics.prices import PriceList, look_up
from scrimmage.metrics.recovery import Recovery, recovery
from scrimmage.metrics.resources import Diagnostics, Resources, diagnostics, resources
from scrimmage.metrics.reviews import FalseStops, Reviewer, ReviewFacts, false_stops, review_facts, reviewer
from scrimmage.metrics.values import Amount, Count, Rate

METRICS_FORMAT = 1


class ReviewDetail(ReviewFacts, ReviewNotes):
    pass


class Metrics(
    FalseStops, Reviewer, Cycles, Exhaustion, Completion, Resources, Outside, Recovery, Diagnostics, RefinementLedger
):
    """The figures of one run. A figure that the run gives no grounds for is null."""

    reviews: list[ReviewDetail]
    history_size_bytes: Count
    event_counts: dict[str, Count]
    format: int


_NUMBERS = (Count, Rate, Amount, Count | None, Rate | None, Amount | None)
FIGURES = [name for name, kind in Metrics.__annotations__.items() if kind in _NUMBERS]
"""The metrics that are one number, which reports summarise and gates can bound."""


def measure(
    history: History, passed: bool, size: int = 0, limit: int | None = 1000, prices: PriceList = look_up
) -> Metrics:
    """`size` is the history file's. `limit` cuts the lists of instances short, and no figure."""
    claims, reviews = pair(history)
    rounds = cycles(history, claims, passed, limit)
    return {
        "format": METRICS_FORMAT,
        **false_stops(claims, limit),
        **reviewer(claims, reviews),
        "reviews": [{**review_facts(review), **review_notes(review.event)} for review in reviews[:limit]],
        **rounds,
        **exhaustion(history),
        **completion(history, claims, passed, rounds["total_cycles"]),
        **resources(history, prices),
        **outside(history),
        **recovery(history, limit),
        **diagnostics(history, limit),
        **refinement_ledger(history),
        "history_size_bytes": size,
        "event_counts": type_counts(history),
    }
