"""Rounds of refinement, and the states that the work passes through."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, TypedDict

from scrimmage.history import Event, History
from scrimmage.history.tasks import STATE_AFTER
from scrimmage.metrics.claims import Claim, Review, exhaustion_mode
from scrimmage.metrics.values import Count, Rate, ms, number, rate, text

_TIMINGS = re.compile(r"\d+\.\d+|0x[0-9a-f]+|/[^\s\"']*/")
"""What differs between two runs of a check that fails in the same way: times, addresses and temporary folders."""


class Cycle(TypedDict):
    claim: int
    task: str | None
    summary: str | None
    outcome: Literal["accepted", "rejected", "unreviewed"]
    verified: bool | None
    improved: bool | None
    novelty: Rate | None
    duration_ms: Count


class Cycles(TypedDict):
    total_cycles: Count
    cycles_to_success: Count | None
    cycles_to_failure: Count | None
    stall_cycles: Count | None
    invalid_transitions: Count
    exhaustion_triggers: Count
    state_distribution: dict[str, Rate]
    transition_counts: dict[str, Count]
    cycles: list[Cycle]


def cycles(history: History, claims: list[Claim], reviews: list[Review], passed: bool, limit: int | None) -> Cycles:
    # A last "done" after all the submissions reports on their work, and is no further round.
    rounds = [claim for claim in claims if claim.submitted] or claims
    improved = list(_improvements(rounds))
    changes = history.of("state.changed")
    applied = [event for event in changes if event.data.get("valid") not in (False, "false")]
    refused = [event for event in history.of("action.refused") if event.task or "to" in event.data]
    forced = sum(exhaustion_mode(event) is not None for event in applied)
    shares, transitions = _states(history, applied)
    return {
        "total_cycles": len(rounds),
        "cycles_to_success": len(rounds) if rounds and passed else None,
        "cycles_to_failure": len(rounds) if rounds and not passed else None,
        "stall_cycles": _longest_stall(rounds, improved),
        "invalid_transitions": len(changes) - len(applied) + len(refused),
        "exhaustion_triggers": forced or sum(r.rejects and r.exhaustion_mode is not None for r in reviews),
        "state_distribution": shares,
        "transition_counts": transitions,
        "cycles": list(_details(history, rounds[:limit], improved)),
    }


def _improvements(rounds: list[Claim]) -> Iterator[bool | None]:
    """Progress is a check that passes, or that no longer fails as it did the last time."""
    failures: dict[str | None, str | None] = {}
    for claim in rounds:
        if claim.true is False:
            output, before = text(claim.verdict, "output") or "", failures.get(claim.task)
            failures[claim.task] = output
            yield before is None or (before != output and _TIMINGS.sub("", before) != _TIMINGS.sub("", output))
        else:
            yield claim.true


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
    for claim, better in zip(rounds, improved, strict=False):
        summary = text(claim.event, "summary", "hypothesis")
        words = set(re.findall(r"\w+", (summary or "").lower()))
        novelty = number(claim.event.data.get("novelty_score"))
        if novelty is None or not 0 <= novelty <= 1:
            novelty = rate(len(words - said[claim.task]), len(words))
        said[claim.task] |= words
        start = history.latest("task.started", task=claim.task, before=claim.event) if claim.task else None
        yield {
            "claim": claim.event.seq,
            "task": claim.task,
            "summary": summary and summary[:500],
            "outcome": "rejected" if claim.rejection else "accepted" if claim.approved else "unreviewed",
            "verified": claim.true,
            "improved": better,
            "novelty": novelty,
            "duration_ms": ms(max(ended.get(claim.task, 0), start.t if start else 0), claim.event.t),
        }
        ended[claim.task] = (claim.rejection or claim.event).t


def _states(history: History, changes: list[Event]) -> tuple[dict[str, float], dict[str, int]]:
    """Shares of time and counts of moves: of the team's own states if it logs any, else of its tasks' states."""
    current: dict[object, tuple[str, float]] = {}
    spent: dict[str, float] = defaultdict(float)
    moves: Counter[tuple[str, str]] = Counter()
    for machine, origin, state, t in _own_states(changes) if changes else _task_states(history):
        before, since = current.get(machine) or (origin, t)
        if before is not None:
            spent[before] += max(t - since, 0)
            if changes or before != state:
                moves[origin or before, state] += 1
        current[machine] = state, t
    for state, since in current.values():
        spent[state] += max(history.events[-1].t - since, 0)
    if not changes:
        spent.pop("completed", None)  # Waiting for the run to end is no part of the work.
    total = sum(spent.values())
    shares = {state: time / total if total else 1 / len(spent) for state, time in spent.items()}
    return shares, {f"{origin}->{state}": count for (origin, state), count in moves.items()}


def _own_states(changes: list[Event]) -> Iterator[tuple[object, str | None, str, float]]:
    for event in changes:
        if state := text(event, "to"):
            yield (event.agent, event.task), text(event, "from"), state, event.t


def _task_states(history: History) -> Iterator[tuple[object, str | None, str, float]]:
    # Where nothing is ever submitted, saying "done" is how work is handed in.
    claiming = "task.submitted" not in history.types
    seen: set[str | None] = set()
    for event in history.of(*STATE_AFTER, *(["done.claimed"] if claiming else [])):
        if event.task not in seen:
            seen.add(event.task)
            yield event.task, None, "pending", event.t
        if event.type != "task.created":
            yield event.task, None, STATE_AFTER.get(event.type, "submitted"), event.t
