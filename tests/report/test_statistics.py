"""The product has its own statistics, and SciPy is the reference."""

from itertools import combinations
from random import Random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import special, stats

from scrimmage.metrics.values import quantile
from scrimmage.report.statistics import (
    area_under,
    describe,
    fisher,
    mann_whitney,
    pass_hat,
    roc,
    runs_needed,
    wilson,
)

seeded = settings(
    derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck), database=None
)
COUNTS = st.integers(1, 400).flatmap(lambda runs: st.tuples(st.integers(0, runs), st.just(runs)))
SAMPLES = st.lists(st.integers(0, 12) | st.integers(0, 10**6).map(lambda n: n / 8), min_size=2, max_size=40)


def test_eleven_of_twelve():
    assert wilson(11, 12) == pytest.approx((0.646, 0.985), abs=5e-4)


@seeded
@given(COUNTS)
def test_wilson(counts):
    assert wilson(*counts) == pytest.approx(tuple(stats.binomtest(*counts).proportion_ci(method="wilson")), abs=1e-9)


@seeded
@given(COUNTS)
def test_pass_hat(counts):
    passed, runs = counts
    exact = [special.comb(passed, k, exact=True) / special.comb(runs, k, exact=True) for k in range(1, runs + 1)]
    assert pass_hat(passed, runs) == pytest.approx(exact)


def test_pass_hat_is_the_share_of_subsets_that_all_pass_and_is_unbiased():
    outcomes = [True] * 4 + [False] * 2
    assert pass_hat(4, 6)[2] == pytest.approx(np.mean([all(subset) for subset in combinations(outcomes, 3)]))
    assert sum(stats.binom.pmf(n, 6, 0.7) * pass_hat(n, 6)[2] for n in range(7)) == pytest.approx(0.7**3)


@seeded
@given(SAMPLES, st.floats(0, 1))
def test_mean_median_deviation_and_quantiles(values, share):
    found = describe(values)
    assert (found.mean, found.median) == pytest.approx((np.mean(values), np.median(values)))
    assert found.deviation == pytest.approx(np.std(values, ddof=1), abs=1e-9)
    assert quantile(sorted(values), share) == pytest.approx(np.quantile(values, share), abs=1e-6)


@pytest.mark.parametrize(("seed", "size"), list(enumerate([10, 20, 33, 100, 257, 700])))
def test_bootstrap(seed, size):
    chance = Random(seed)
    values = [chance.expovariate(1) for _ in range(size)]
    reference = stats.bootstrap((values,), np.mean, method="percentile", n_resamples=5000, rng=1)
    # An end of an interval from 1,000 resamples itself varies by 0.09 standard errors.
    wanted = pytest.approx(tuple(reference.confidence_interval), abs=0.35 * reference.standard_error)
    assert describe(values, seed).interval == wanted


def test_the_bootstrap_depends_on_the_seed_alone():
    values = [3, 1.1, 4, 1.7, 5.3, 9, 2.2, 6]
    assert describe(values, 7) == describe(values[::-1], 7) != describe(values, 8)


def test_few_values_get_no_interval_and_very_many_the_normal_one():
    assert describe([1, 2, 3, 4]).interval is None
    assert describe([5]).deviation is None
    many = list(range(6000))
    assert describe(many).interval == pytest.approx(stats.norm.interval(0.95, np.mean(many), stats.sem(many)))


@seeded
@given(COUNTS, COUNTS)
def test_fisher(first, second):
    table = [[passed, runs - passed] for passed, runs in (first, second)]
    assert fisher(*first, *second) == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6)


@seeded
@given(SAMPLES, SAMPLES)
def test_mann_whitney(first, second):
    if len({*first, *second}) == 1:
        assert mann_whitney(first, second) == (0.5, 1)
    else:
        reference = stats.mannwhitneyu(first, second, method="asymptotic")
        share = reference.statistic / len(first) / len(second)
        assert mann_whitney(first, second) == pytest.approx((share, reference.pvalue))


@seeded
@given(SAMPLES, SAMPLES)
def test_the_area_under_the_roc_curve_is_the_chance_that_good_work_scores_higher(good, bad):
    curve = roc([*((score, False) for score in good), *((score, True) for score in bad)])
    wins = np.mean(np.sign(np.subtract.outer(good, bad))) / 2 + 0.5
    assert area_under(curve) == pytest.approx(wins)


@pytest.mark.parametrize(("before", "after"), [(0.9, 0.5), (1, 0.6), (0.8, 0.3)])
def test_the_runs_needed_give_fishers_test_about_the_promised_power(before, after):
    def power(n):
        old, new = (stats.binom.pmf(range(n + 1), n, rate) for rate in (before, after))
        return sum(old[a] * new[b] for a in range(n + 1) for b in range(n + 1) if fisher(a, n, b, n) < 0.05)

    assert power(runs_needed(before, after) // 2) < 0.78 < power(runs_needed(before, after))
