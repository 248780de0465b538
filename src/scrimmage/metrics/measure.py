"""All the families together."""

from scrimmage.compat.event_names import OUR_NAMES, translated
from scrimmage.compat.exhaustion import Exhaustion, ReviewNotes, exhaustion, review_notes
from scrimmage.history import History
from scrimmage.history.history import type_counts
from scrimmage.metrics.claims import pair
from scrimmage.metrics.completion import Completion, completion
from scrimmage.metrics.counts import Counts, counts
from scrimmage.metrics.cycles import Cycles, cycles
from scrimmage.metrics.outside import Outside, outside
from scrimmage.metrics.prices import PriceList, look_up
from scrimmage.metrics.recovery import Recovery, recovery
from scrimmage.metrics.resources import Resources, resources
from scrimmage.metrics.reviews import FalseStops, Reviewer, ReviewFacts, false_stops, review_facts, reviewer
from scrimmage.metrics.sight import Sight
from scrimmage.metrics.values import Amount, Count, Rate

METRICS_FORMAT = 1


class ReviewDetail(ReviewFacts, ReviewNotes):
    pass


class Metrics(FalseStops, Reviewer, Cycles, Exhaustion, Completion, Resources, Outside, Recovery, Counts):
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
    in_our_words = translated(history)
    sight = Sight(in_our_words, OUR_NAMES)
    rounds = cycles(in_our_words, sight, claims, passed, limit)
    return {
        "format": METRICS_FORMAT,
        **false_stops(claims, limit),
        **reviewer(claims, reviews),
        "reviews": [{**review_facts(review), **review_notes(review.event)} for review in reviews[:limit]],
        **rounds,
        **exhaustion(in_our_words, sight),
        **completion(history, claims, passed, rounds["total_cycles"]),
        **resources(history, prices),
        **outside(history),
        **recovery(history, limit),
        **counts(in_our_words, sight, limit),
        "history_size_bytes": size,
        "event_counts": type_counts(history),
    }
