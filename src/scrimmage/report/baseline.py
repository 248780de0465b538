"""What changed since a baseline, and whether the runs suffice to tell."""

from collections.abc import Iterator, Sequence
from math import comb
from typing import Literal

from msgspec import Struct

from scrimmage.report.aggregate import by_test, decided, values
from scrimmage.report.runs import Run
from scrimmage.report.statistics import fisher, mann_whitney, runs_needed

SIGNIFICANT = 0.05
_WORTH_SAYING = 0.1
"""A figure that moved by less than this share of its baseline is not listed."""

_HIGHER_IS_BETTER = {
    "false_stop_rate": False,
    "reviewer_precision": True,
    "reviewer_recall": True,
    "cycles_to_success": False,
    "total_tokens": False,
    "total_cost_usd": False,
    "tool_call_success_rate": True,
    "recovery_time_ms": False,
    "completion_time_ms": False,
}


class Change(Struct, frozen=True, kw_only=True):
    test_id: str | None
    """None for all the tests that both sides have."""
    name: str
    metric: str
    before: float
    after: float
    runs_before: int
    runs_after: int
    direction: Literal["worse", "better"]
    p_value: float
    conclusive: bool
    runs_needed: int | None = None
    """On each side, to show a change in the pass rate of this size."""

    def urgency(self) -> tuple[bool, bool, bool]:
        return self.direction == "worse", self.conclusive, self.metric == "pass_rate"


class Comparison(Struct, frozen=True):
    worse: bool
    """Whether anything is conclusively worse."""
    changes: list[Change]
    compared: int
    too_few_runs: list[str]
    """Tests with so few runs that not even a fall from always to never passing would be conclusive."""
    only_in_baseline: list[str]
    not_in_baseline: list[str]


def compare(runs: Sequence[Run], baseline: Sequence[Run]) -> Comparison:
    now = by_test(decided(runs))
    then = by_test(decided(baseline))
    shared = [id for id in now if id in then]
    changes: list[Change] = []
    # Pooling tests whose weights have shifted would show a change where no test has one.
    if len(shared) > 1 and len({len(now[id]) / len(then[id]) for id in shared}) == 1:
        before = [run for id in shared for run in then[id]]
        after = [run for id in shared for run in now[id]]
        changes += _pass_rate(None, "all tests", before, after)
    for id in shared:
        name = now[id][0].result.name
        changes += [*_pass_rate(id, name, then[id], now[id]), *_figures(id, name, then[id], now[id])]
    changes.sort(key=Change.urgency, reverse=True)
    return Comparison(
        worse=any(change.conclusive and change.direction == "worse" for change in changes),
        changes=changes,
        compared=len(shared),
        too_few_runs=[now[id][0].result.name for id in shared if _blind(len(then[id]), len(now[id]))],
        only_in_baseline=[group[0].result.name for id, group in then.items() if id not in now],
        not_in_baseline=[group[0].result.name for id, group in now.items() if id not in then],
    )


def _blind(before: int, after: int) -> bool:
    return fisher(before, before, 0, after) >= SIGNIFICANT


def _pass_rate(id: str | None, name: str, before: list[Run], after: list[Run]) -> Iterator[Change]:
    old = sum(run.result.status == "PASS" for run in before)
    new = sum(run.result.status == "PASS" for run in after)
    was = old / len(before)
    now = new / len(after)
    if was != now:
        p = fisher(old, len(before), new, len(after))
        yield Change(
            test_id=id,
            name=name,
            metric="pass_rate",
            before=was,
            after=now,
            runs_before=len(before),
            runs_after=len(after),
            direction="worse" if now < was else "better",
            p_value=p,
            conclusive=p < SIGNIFICANT,
            runs_needed=None if p < SIGNIFICANT else runs_needed(was, now),
        )


def _figures(id: str, name: str, before: list[Run], after: list[Run]) -> Iterator[Change]:
    for figure, higher_is_better in _HIGHER_IS_BETTER.items():
        old = values(before, figure)
        new = values(after, figure)
        if not old or not new:
            continue
        was = sum(old) / len(old)
        now = sum(new) / len(new)
        if abs(now - was) <= _WORTH_SAYING * was:
            continue
        larger, p = mann_whitney(new, old)
        # With a handful of tied values the approximation claims more than any ordering of them could show.
        p = max(p, min(2 / comb(len(old) + len(new), len(old)), 1.0))
        conclusive = p < SIGNIFICANT and (larger > 0.5) == (now > was)
        if conclusive or not figure.endswith("_ms"):  # Times differ between any two runs.
            yield Change(
                test_id=id,
                name=name,
                metric=figure,
                before=was,
                after=now,
                runs_before=len(old),
                runs_after=len(new),
                direction="better" if (now > was) == higher_is_better else "worse",
                p_value=p,
                conclusive=conclusive,
            )
