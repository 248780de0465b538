"""Intervals and tests, in plain Python. All intervals are 95%, and all tests two-sided."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil, erfc, exp, fsum, lgamma, sqrt
from operator import itemgetter
from random import Random

from msgspec import Struct

from scrimmage.metrics.values import quantile

Interval = tuple[float, float]

Z = 1.959963984540054
_Z_POWER = 0.8416212335729143  # For a power of 80%.
RESAMPLES = 1000
FEWEST = 5
"""A bootstrap of fewer values gives an interval that is far too narrow, so none is given."""
_MOST = 5000
"""Beyond this the bootstrap of a mean and the normal interval agree, and only one of them is quick."""


class Spread(Struct, frozen=True):
    n: int
    mean: float
    median: float
    deviation: float | None
    interval: Interval | None


def wilson(passed: int, runs: int) -> Interval:
    centre = (passed + Z * Z / 2) / (runs + Z * Z)
    reach = Z * sqrt(passed * (runs - passed) / runs + Z * Z / 4) / (runs + Z * Z)
    return (centre - reach if passed else 0.0, centre + reach if passed < runs else 1.0)


def pass_hat(passed: int, runs: int) -> list[float]:
    """For k from 1, the unbiased estimate of the chance that k runs all pass: C(passed, k) / C(runs, k)."""
    chances = [1.0]
    for drawn in range(runs):
        chances.append(chances[-1] * max(passed - drawn, 0) / (runs - drawn))
    return chances[1:]


def describe(values: Iterable[float], seed: int = 1) -> Spread:
    ordered = tuple(sorted(values))  # So that the interval does not depend on the order of the runs.
    n = len(ordered)
    mean = ordered[0] if ordered[0] == ordered[-1] else fsum(ordered) / n
    deviation = None
    if n > 1:
        deviation = sqrt(fsum((value - mean) ** 2 for value in ordered) / (n - 1))
    interval: Interval | None = None
    if n >= FEWEST and deviation is not None:
        if deviation and n <= _MOST:
            interval = _bootstrap(ordered, seed)
        else:
            reach = Z * deviation / sqrt(n)
            interval = (mean - reach, mean + reach)
    return Spread(n, mean, quantile(ordered, 0.5), deviation, interval)


@lru_cache(maxsize=1024)  # Figures are often equal, such as the claims and the cycles.
def _bootstrap(values: tuple[float, ...], seed: int) -> Interval:
    """The percentile interval of the mean."""
    from_one = (0, *values)
    sums = sorted([sum(resample(from_one)) for resample in _resamples(len(values), seed)])
    return quantile(sums, 0.025) / len(values), quantile(sums, 0.975) / len(values)


@lru_cache(maxsize=12)  # Figures with as many values share their draws.
def _resamples(n: int, seed: int) -> list[Callable[[tuple[float, ...]], tuple[float, ...]]]:
    """Each picks n of the places 1 to n. `Random.choices` would take most of a report's time."""
    # Two random bytes name a place, or a 0 that is thrown away so that every place is as likely.
    places = list(range(1, n + 1)) * (2**16 // n) + [0] * (2**16 % n)
    random = Random(seed)
    drawn: list[int] = []
    while missing := n * RESAMPLES - len(drawn):
        drawn += filter(None, map(places.__getitem__, memoryview(random.randbytes(2 * missing)).cast("H")))
    return [itemgetter(*drawn[start : start + n]) for start in range(0, len(drawn), n)]


def fisher(passed: int, runs: int, other_passed: int, other_runs: int) -> float:
    """The p-value of Fisher's exact test, that two pass rates are equal."""
    total = passed + other_passed

    def chance(here: int) -> float:
        return exp(_ways(runs, here) + _ways(other_runs, total - here) - _ways(runs + other_runs, total))

    seen = chance(passed) * (1 + 1e-7)  # Tables that are equally likely differ by rounding.
    chances = map(chance, range(max(0, total - other_runs), min(runs, total) + 1))
    return min(fsum(value for value in chances if value <= seen), 1.0)


def _ways(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """The chance that a value of `first` is the larger of a pair, and the p-value by the normal approximation."""
    counts = Counter([*first, *second])
    own = Counter(first)
    n = len(first) + len(second)
    pairs = len(first) * len(second)
    wins = 0.0
    below = 0
    for value in sorted(counts):
        others = counts[value] - own[value]
        wins += own[value] * (below + others / 2)
        below += others
    variance = pairs / 12 * (n + 1 - sum(tied**3 - tied for tied in counts.values()) / (n * (n - 1)))
    if variance <= 0:
        return 0.5, 1.0
    return wins / pairs, min(erfc((abs(wins - pairs / 2) - 0.5) / sqrt(2 * variance)), 1.0)


def runs_needed(before: float, after: float) -> int:
    """About how many runs on each side show a change between these pass rates four times in five (Fleiss)."""
    gap = abs(before - after)
    middle = (before + after) / 2
    apart = sqrt(before * (1 - before) + after * (1 - after))
    n = (Z * sqrt(2 * middle * (1 - middle)) + _Z_POWER * apart) ** 2 / gap**2
    return ceil(n / 4 * (1 + sqrt(1 + 4 / (n * gap))) ** 2)


def roc(scored: Iterable[tuple[float, bool]]) -> list[tuple[float, float]]:
    """The false and true positive rates as the bar rises, where a low score flags a case and True is a positive."""
    counts = Counter(scored)
    positives = sum(count for (_, positive), count in counts.items() if positive)
    negatives = counts.total() - positives
    points = [(0.0, 0.0)]
    false = 0
    true = 0
    for score in sorted({score for score, _ in counts}):
        false += counts[score, False]
        true += counts[score, True]
        points.append((false / negatives, true / positives))
    return points


def area_under(points: Sequence[tuple[float, float]]) -> float:
    return fsum((x2 - x1) * (y1 + y2) / 2 for (x1, y1), (x2, y2) in pairwise(points))
