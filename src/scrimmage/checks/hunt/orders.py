"""Judges `no_crosstalk` and `order_independent`: what another order of the same replies has changed."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from scrimmage.checks.hunt.baseline import Baseline, baseline_of
from scrimmage.checks.hunt.crashes import judge_crash
from scrimmage.checks.hunt.effects import judge_effects
from scrimmage.checks.hunt.findings import finding, mishaps, was_turned_away
from scrimmage.history import History, Verdict
from scrimmage.history.flow import Flow
from scrimmage.history.payloads.exchange import FaultInjected, ObservedTurn
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.history.views import model_calls
from scrimmage.text.words import quoted

_SHOWN_LINES = 2

_Comparison = Callable[[History, Baseline, Baseline], Iterator[Verdict]]


def judge_crosstalk(history: History) -> Verdict:
    return _compared(history, _crosstalk)


def judge_outcome(history: History) -> Verdict:
    if any(judge(history).outcome == "fail" for judge in (judge_crash, judge_effects, judge_crosstalk)):
        return Verdict.passed()
    return _compared(history, _differences)


def _compared(history: History, compare: _Comparison) -> Verdict:
    if mishaps(history) or was_turned_away(history):
        return Verdict.passed()
    was_reordered = any(turn.waiting[:1] != [turn.site] for turn in ObservedTurn.all(history))
    then = baseline_of(history)
    if then.missing:
        return Verdict.unknown(then.missing) if was_reordered or FaultInjected.all(history) else Verdict.passed()
    now = Baseline.of(history)
    same = then.counterparts(now.flow)
    if not was_reordered and [same.get(talk) for talk in now.order] == then.order:
        return Verdict.passed()
    return next(compare(history, then, now), Verdict.passed())


def _crosstalk(history: History, then: Baseline, now: Baseline) -> Iterator[Verdict]:
    same = then.counterparts(now.flow)
    for talk, before in same.items():
        usual = set(map(_wording, then.results.get(before, ())))
        for result in now.results.get(talk, ()):
            owners = [other for other, results in then.results.items() if result in results]
            if owners and _wording(result) not in usual:
                what = f"a tool result that otherwise goes to {_whose(then.flow, owners[0], before)}: {quoted(result)}"
                yield _leak(history, now.flow, talk, "a tool result", what)
    for source, before in same.items():
        if source in now.flow.vague or before in then.flow.vague:
            continue
        readers = {then.flow.stops[stop].talk for stop in then.flow.reached(then.flow.stops_of(before))}
        for stop in now.flow.reached(now.flow.stops_of(source)):
            reader = now.flow.stops[stop].talk
            if reader is not None and reader in same and same[reader] not in (*readers, before):
                what = f"the words of {_whose(now.flow, source, reader)}, which never reach it otherwise"
                yield _leak(history, now.flow, reader, "a reply", what)


def _wording(result: str) -> str:
    """A counter or a clock gives its numbers out in any order."""
    return re.sub(r"\d+", "0", result)


def _whose(flow: Flow, talk: int, beside: int) -> str:
    role = flow.talks[talk].role
    agent = role.partition("\n")[0]
    return f"{'another' if role == flow.talks[beside].role else 'a'} conversation of {agent}"


def _leak(history: History, flow: Flow, talk: int, kind: str, what: str) -> Verdict:
    call = model_calls(history)[flow.stops_of(talk)[-1]]
    agent = call.event.agent
    lines = [f"in this order, {agent}'s conversation about {quoted(call.request.text)} got", what]
    return finding("notice", f"{kind} reaches another conversation", agent, lines, call.event)


def _differences(history: History, then: Baseline, now: Baseline) -> Iterator[Verdict]:
    if not (then.completed and now.completed):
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
    gone = [line for line in Counter(then) - Counter(now) if (old - new).keys() & line.split()]
    come = [line for line in Counter(now) - Counter(then) if (new - old).keys() & line.split()]
    return [
        *(f"only in order of arrival: {quoted(line)}" for line in gone[:_SHOWN_LINES]),
        *(f"only in this order: {quoted(line)}" for line in come[:_SHOWN_LINES]),
    ]
