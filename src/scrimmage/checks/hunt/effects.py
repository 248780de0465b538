"""Judges `no_repeated_effect`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from scrimmage.checks.hunt.baseline import gist
from scrimmage.checks.hunt.executions import Execution, described, executions
from scrimmage.checks.hunt.findings import finding, is_explained, mishap_between, told, was_made_to_repeat
from scrimmage.checks.hunt.resends import doubled_entries, resent_writes
from scrimmage.history import Event, History, Verdict
from scrimmage.history.flow.graph import flow
from scrimmage.history.history import view
from scrimmage.history.messages import opening_of, reply_of
from scrimmage.history.payloads.watched import ObservedWrite
from scrimmage.history.result import Severity
from scrimmage.history.views import model_calls

_Pair = tuple[Execution, Execution]


@view
def judge_effects(history: History) -> Verdict:
    if is_explained(history) or was_made_to_repeat(history):
        return Verdict.passed()
    found = [*_repeated_calls(history), *resent_writes(history), *doubled_entries(history)]
    bugs = [verdict for verdict in found if verdict.details["severity"] == "bug"]
    return next(iter(bugs or found), Verdict.passed())


def _repeated_calls(history: History) -> Iterator[Verdict]:
    alike: dict[tuple[object, ...], list[Execution]] = defaultdict(list)
    for one in executions(history):
        if one.had_result or one.writes:
            alike[one.event.agent, one.tool, one.args].append(one)
    pairs = [pair for group in alike.values() for pair in pairwise(group) if _is_redone(history, *pair)]
    repeated = {one for pair in pairs for one in pair}
    for first, second in pairs:
        write = _second_write(history, (first, second), repeated)
        mishap = mishap_between(history, first.event, second.event)
        may_be_meant = not mishap and _had_concluded(history, first, second)
        if may_be_meant and not write:
            continue
        when = "when its result is dropped"
        why = "the team had dropped the first result from what it showed the model"
        if mishap:
            when = "after a fault"
            why = f"the team went back after {told(mishap)}, and the model was not shown the first result"
        evidence = f"both calls wrote: {described(write)}" if write else "no write was seen, so it may be harmless"
        lines = [f"{first.event.agent}'s call of {first.tool} ran twice, with the same arguments", why, evidence]
        cause = f"a tool runs again {when}"
        severity: Severity = "bug" if write and not may_be_meant else "notice"
        yield finding(severity, cause, first.event.agent, lines, first.event, mishap, second.event, write)


def _is_redone(history: History, first: Execution, second: Execution) -> bool:
    """The model that made the second call was doing the same task, and knew nothing of the first."""
    asked = model_calls(history)[second.node].event
    if asked.seq < (first.until if first.had_result else first.event.seq) or _is_in_sight(history, first, second):
        return False
    return first.talk == second.talk or _starts_over(history, first, second)


def _is_in_sight(history: History, first: Execution, second: Execution) -> bool:
    """The request has the first call, or words of a model that had seen it, such as a summary."""
    traced = flow(history)
    calls = model_calls(history)
    sources = set(traced.nodes[second.node].sources)
    if first.node in sources:
        return True
    return any(
        reply_of(history, calls[node]).get("text") for node in sources.intersection(traced.reached([first.node]))
    )


def _starts_over(history: History, first: Execution, second: Execution) -> bool:
    """A retry may add the error to the task, and so open another conversation."""
    calls = model_calls(history)
    broke_off = calls[flow(history).nodes_of(first.talk)[-1]]
    began = calls[flow(history).nodes_of(second.talk)[0]]
    if not (broke_off.faults or broke_off.failure) or began.event.seq < broke_off.event.seq:
        return False
    return gist(opening_of(history, broke_off)) in gist(opening_of(history, began))


def _had_concluded(history: History, first: Execution, second: Execution) -> bool:
    """The task had come to its answer, so the team may have meant to do it once more."""
    acting = {one.node for one in executions(history) if one.had_result}
    return any(first.node < node < second.node for node in set(flow(history).nodes_of(first.talk)) - acting)


def _second_write(history: History, pair: _Pair, repeated: set[Execution]) -> Event | None:
    """One that the second run made, if the first wrote too. What another call may have written proves nothing."""
    first, second = pair
    # A call that is open all the while has only passed the task on to this agent.
    others = [one for one in executions(history) if not (one.is_open_at(first.event) and one.is_open_at(second.event))]
    doubtful = {event.seq for one in others if one not in repeated for event in one.writes}
    before = {_result_of(history, event) for event in first.writes if event.seq not in doubtful}
    for event in second.writes if before else ():
        is_rewrite = event.type == ObservedWrite.TYPE and not event.get("appended")
        if event.seq not in doubtful and not (is_rewrite and _result_of(history, event) in before):
            return event
    return None


def _result_of(history: History, write: Event) -> tuple[str, str]:
    """A file that is written anew with only another time or id in it is the same."""
    text = history.content(write.get("content")) if write.type == ObservedWrite.TYPE else ""
    return write.get("path"), gist(text)
