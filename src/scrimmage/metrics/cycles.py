"""Rounds of refinement, and the states that the work passes through."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, TypedDict

from scrimmage.history import History
from scrimmage.history.payloads import work
from scrimmage.history.payloads.team import ActionRefused
from scrimmage.history.tasks import STATE_AFTER
from scrimmage.metrics.claims import Claim
from scrimmage.metrics.sight import Sight
from scrimmage.metrics.values import Count, Rate, case_folded, ms, rate
from scrimmage.text.volatile import DECIMAL, FOLDER, MEMORY_ADDRESS, any_of

Outcome = Literal["accepted", "rejected", "unreviewed"]

_LONGEST_SUMMARY = 500


class Cycle(TypedDict):
    claim: int
    task: str | None
    summary: str | None
    outcome: Outcome
    verified: bool | None
    improved: bool | None
    novelty: Rate | None
    duration_ms: Count


class Cycles(TypedDict):
    total_cycles: Count
    cycles_to_success: Count | None
    cycles_to_failure: Count | None
    stall_cycles: Count | None
    invalid_transitions: Count | None
    state_distribution: dict[str, Rate]
    transition_counts: dict[str, Count]
    cycles: list[Cycle]


def cycles(history: History, sight: Sight, claims: list[Claim], passed: bool, limit: int | None) -> Cycles:
    # A last "done" after all the submissions reports on their work, and is no further round.
    rounds = [claim for claim in claims if claim.submitted] or claims
    improved = list(_improvements(rounds))
    changes = work.StateChanged.all(history)
    refused = [event for event in history.of(ActionRefused.TYPE) if event.task or "to" in event.data]
    logs_its_states = any(change.valid for change in changes)
    states = _own_states(history) if logs_its_states else _task_states(history)
    moves = {f"{origin}->{state}": count for (origin, state), count in states.moves.items()}
    invalid = sum(not change.valid for change in changes) + len(refused)
    count = len(rounds) or None
    return {
        "total_cycles": len(rounds),
        "cycles_to_success": count if passed else None,
        "cycles_to_failure": None if passed else count,
        "stall_cycles": _longest_stall(rounds, improved),
        "invalid_transitions": sight.count(invalid, work.StateChanged.TYPE, ActionRefused.TYPE),
        "state_distribution": states.shares(),
        "transition_counts": case_folded(moves),
        "cycles": list(_details(history, rounds[:limit], improved)),
    }


def _improvements(rounds: list[Claim]) -> Iterator[bool | None]:
    """Progress is a check that passes, or that no longer fails as it did the last time."""
    failures: dict[str | None, str] = {}
    for claim in rounds:
        if claim.verdict is None or claim.true:
            yield claim.true
            continue
        before = failures.get(claim.task)
        output = failures[claim.task] = work.VerifyFailed.of(claim.verdict).output
        yield before is None or not _fail_alike(before, output)


def _fail_alike(one: str, other: str) -> bool:
    """Times, addresses and temporary folders differ between two runs of a check that fails in the same way."""
    if one == other:
        return True
    volatile = any_of(DECIMAL, MEMORY_ADDRESS, FOLDER)
    return volatile.sub("", one) == volatile.sub("", other)


def _longest_stall(rounds: list[Claim], improved: list[bool | None]) -> int | None:
    longest = None
    running: dict[str | None, int] = {}
    for claim, better in zip(rounds, improved, strict=True):
        if better is not None:
            running[claim.task] = 0 if better else running.get(claim.task, 0) + 1
            longest = max(longest or 0, running[claim.task])
    return longest


def _details(history: History, rounds: list[Claim], improved: list[bool | None]) -> Iterator[Cycle]:
    said: dict[str | None, set[str]] = defaultdict(set)
    ended: dict[str | None, float] = {}
    # The rounds may be only the first few of a long run, whose later starts are not worth indexing.
    last = rounds[-1].event.seq if rounds else 0
    starts = History(takewhile(lambda start: start.seq < last, history.of(work.TaskStarted.TYPE)))
    for claim, better in zip(rounds, improved, strict=False):
        claimed = work.Claim.of(claim.event)
        summary = claimed.summary or claimed.hypothesis or ""
        words = set(re.findall(r"\w+", summary.lower()))
        novelty = claimed.novelty_score
        if novelty is None or not 0 <= novelty <= 1:
            novelty = rate(len(words - said[claim.task]), len(words))
        said[claim.task] |= words
        began = max(ended.get(claim.task, 0), _started(starts, claim))
        yield {
            "claim": claim.event.seq,
            "task": claim.task,
            "summary": summary[:_LONGEST_SUMMARY] or None,
            "outcome": _outcome(claim),
            "verified": claim.true,
            "improved": better,
            "novelty": novelty,
            "duration_ms": ms(began, claim.event.t),
        }
        ended[claim.task] = (claim.rejection or claim.event).t


def _started(history: History, claim: Claim) -> float:
    """When its task was last started, or else the run."""
    start = claim.task and history.latest(work.TaskStarted.TYPE, task=claim.task, before=claim.event)
    return start.t if start else 0


def _outcome(claim: Claim) -> Outcome:
    if claim.rejection:
        return "rejected"
    return "accepted" if claim.approved else "unreviewed"


class _States:
    """The time that state machines spent in each state, and their moves from one to another."""

    def __init__(self) -> None:
        self.current: dict[object, tuple[str, float]] = {}
        """Each machine's state, and since when."""
        self.spent: dict[str, float] = defaultdict(float)
        self.moves: dict[tuple[str, str], int] = defaultdict(int)

    def enter(self, machine: object, state: str, t: float) -> str | None:
        """Returns the state that it left."""
        left = self.current.get(machine)
        self.current[machine] = (state, t)
        if left is None:
            return None
        before, since = left
        self.spent[before] += t - since if t > since else 0
        return before

    def stop(self, t: float) -> None:
        for state, since in self.current.values():
            self.spent[state] += max(t - since, 0)

    def shares(self) -> dict[str, float]:
        spent = case_folded(self.spent)
        total = sum(spent.values())
        if not total:
            return {state: 1 / len(spent) for state in spent}
        return {state: time / total for state, time in spent.items()}


def _own_states(history: History) -> _States:
    """Those that the team logs."""
    states = _States()
    for event, change in work.StateChanged.each(history):
        if not (change.valid and change.to):
            continue
        machine = (event.agent, event.task)
        if change.from_ and machine not in states.current:
            states.enter(machine, change.from_, event.t)
        if before := states.enter(machine, change.to, event.t):
            states.moves[change.from_ or before, change.to] += 1
    states.stop(history.events[-1].t)
    return states


def _task_states(history: History) -> _States:
    state_after = dict(STATE_AFTER)
    if work.TaskSubmitted.TYPE not in history.types:  # Then saying "done" is how work is handed in.
        state_after[work.DoneClaimed.TYPE] = "submitted"
    states = _States()
    for event in history.of(*state_after):
        if event.task not in states.current:
            states.enter(event.task, "pending", event.t)
        if event.type != work.TaskCreated.TYPE:
            state = state_after[event.type]
            before = states.enter(event.task, state, event.t)
            if before and before != state:
                states.moves[before, state] += 1
    if history.events:
        states.stop(history.events[-1].t)
    states.spent.pop("completed", None)  # Waiting for the run to end is no part of the work.
    return states
