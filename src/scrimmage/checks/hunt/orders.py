"""Judges `no_crosstalk` and `order_independent`: what another order of the same replies has changed."""

from collections import Counter
from collections.abc import Callable, Iterator

from scrimmage.checks.hunt.baseline import Baseline, baseline_of
from scrimmage.checks.hunt.crashes import judge_crash
from scrimmage.checks.hunt.crosstalk import crosstalk
from scrimmage.checks.hunt.effects import judge_effects
from scrimmage.checks.hunt.findings import finding, is_explained, mishaps
from scrimmage.history import History, Verdict
from scrimmage.history.history import view
from scrimmage.history.payloads.exchange import FaultInjected, ObservedTurn
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.text.words import quoted

_SHOWN_LINES = 2
_PATIENT = 0.5
"""Seconds. A client that hangs up sooner has been cancelled, and has not timed out."""

_Comparison = Callable[[History, Baseline, Baseline], Iterator[Verdict]]


@view
def judge_crosstalk(history: History) -> Verdict:
    return _compared(history, _crosstalk_unless_by_file)


def judge_outcome(history: History) -> Verdict:
    if any(judge(history).outcome == "fail" for judge in (judge_crash, judge_effects, judge_crosstalk)):
        return Verdict.passed()
    return _compared(history, _differences)


def _compared(history: History, compare: _Comparison) -> Verdict:
    if mishaps(history) or is_explained(history):
        return Verdict.passed()
    overtook = any(turn.waiting[:1] != [turn.site] for turn in ObservedTurn.all(history))
    was_steered = overtook or FaultInjected.TYPE in history.types  # Only a delay can be left.
    then = baseline_of(history)
    if then.missing:
        return Verdict.unknown(then.missing) if was_steered else Verdict.passed()
    now = _own_record(history)
    same = then.counterparts(now.flow)
    order = [same.get(talk) for talk in now.order]
    is_shuffled = order != then.order and Counter(order) == Counter(then.order)
    if not (overtook or is_shuffled):  # Then something else than the order has made the difference.
        return Verdict.passed()
    return next(compare(history, then, now), Verdict.passed())


@view
def _own_record(history: History) -> Baseline:
    return Baseline.of(history)


def _crosstalk_unless_by_file(history: History, then: Baseline, now: Baseline) -> Iterator[Verdict]:
    """After a lost update, the file's reader gets other words. That is told better by what became of the file."""
    if not any(_changes(lines, now.files.get(path, [])) for path, lines in then.files.items()):
        yield from crosstalk(history, then, now)


def _differences(history: History, then: Baseline, now: Baseline) -> Iterator[Verdict]:
    # A reply that was held until the team gave up on it is not the same reply.
    timed_out = any(turn.hung_up and turn.idle > _PATIENT for turn in ObservedTurn.all(history))
    if timed_out or not (then.completed and now.completed):
        return
    exited = history.latest(ProcessExited.TYPE)
    if then.exit_code != now.exit_code:
        lines = [f"in this order the team exits {now.exit_code}, and in order of arrival {then.exit_code}"]
        yield finding("notice", "another exit code", None, lines, exited)
    for path in sorted(then.files.keys() | now.files.keys()):
        if changes := _changes(then.files.get(path, []), now.files.get(path, [])):
            lines = [f"in this order, the same replies leave other text in {path.replace(' ', '.')}", *changes]
            yield finding("notice", "other files", None, lines, exited)
    if changes := _changes(then.stdout, now.stdout):
        lines = ["in this order, the same replies give another output", *changes]
        yield finding("notice", "another output", None, lines, exited)


def _changes(then: list[str], now: list[str]) -> list[str]:
    """Threads and streams print into one another's lines, and a list may be on one line, so only the words count."""
    old, new = (Counter(word for line in lines for word in line.split()) for lines in (then, now))
    lost = old - new
    gained = new - old
    gone = [line for line in Counter(then) - Counter(now) if lost.keys() & line.split()]
    come = [line for line in Counter(now) - Counter(then) if gained.keys() & line.split()]
    return [
        *(f"only in order of arrival: {quoted(line)}" for line in gone[:_SHOWN_LINES]),
        *(f"only in this order: {quoted(line)}" for line in come[:_SHOWN_LINES]),
    ]
