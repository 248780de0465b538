"""The agents' states and the reviews' outcome, folded from events."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import get_args

from scrimmage.checks.expected.shapes import AgentState, ExpectedAgents, Range, Verification
from scrimmage.checks.families import Families
from scrimmage.history import Event, History, Verdict
from scrimmage.history.matching import named

_WORK = ("task.started", "task.submitted", "task.released", "task.completed", "task.failed")
_LIFE = ("agent.joined", "agent.left", "process.exited", "state.changed")


def judge_agents(history: History, expected: ExpectedAgents) -> Iterator[Verdict]:
    # What comes after this mark is Scrimmage taking the team down.
    mark = history.latest("observed.state")
    events = [event for event in history.of(*_WORK, *_LIFE) if mark is None or event.seq < mark.seq]
    states = _states(events)
    endings = {event.task: event.type for event in events if event.type in ("task.completed", "task.failed")}
    counts: dict[str, tuple[int | Range | None, list[str | None]]] = {
        "active agents": (expected.active_count, [name for name, (s, _) in states.items() if s in ("idle", "busy")]),
        "completed tasks": (expected.completed_tasks, [t for t, end in endings.items() if end == "task.completed"]),
        "failed tasks": (expected.failed_tasks, [t for t, end in endings.items() if end == "task.failed"]),
    }
    yield Verdict.passed()
    for noun, (wanted, names) in counts.items():
        if wanted is not None and len(names) not in Range.of(wanted):
            listed = f" ({', '.join(map(str, names[:20]))})" if names else ""
            message = f"the number of {noun} is {len(names)}{listed}, not {Range.of(wanted)}"
            yield Verdict.failed(message).detailed(expected=str(Range.of(wanted)), actual=len(names))
    for pattern, state in expected.states.items():
        if not (agents := [name for name in states if named(pattern, name)]):
            yield Verdict.unknown(f"no event says that {pattern} joined or worked")
        for name in agents:
            actual, cause = states[name]
            if actual != state:
                yield Verdict.failed(f"{name} is {actual}, not {state}", cause).detailed(expected=state, actual=actual)


def _states(events: list[Event]) -> dict[str, tuple[str, Event]]:
    """Each agent's state, and the event that put it there."""
    states: dict[str, tuple[str, Event]] = {}
    holders: dict[str | None, str] = {}
    held: dict[str, int] = defaultdict(int)
    for event in events:
        agent = event.agent
        if event.type in _WORK:
            if (holder := holders.pop(event.task, None)) is not None:
                held[holder] -= 1
                if not held[holder] and states[holder][0] == "busy":
                    states[holder] = "idle", event
            if agent and event.type == "task.started":
                holders[event.task] = agent
                held[agent] += 1
                states[agent] = "busy", event
        elif agent and (state := _state_after(event)):
            states[agent] = state, event
    return states


def _state_after(event: Event) -> str | None:
    if event.type == "state.changed":
        state = str(event.data.get("to")).lower()
        return state if state in get_args(AgentState) else None
    if event.type == "agent.joined":
        return "idle"
    crashed = event.data.get("exit_code") and not event.data.get("stopped")
    return "error" if crashed or re.search("error|crash|fail|died", str(event.data.get("reason"))) else "stopped"


def judge_verification(history: History, expected: Verification) -> Verdict:
    rounds: dict[str | None, list[Event]] = {}
    for event in history.of("task.submitted", "task.completed", "review.approved", "review.rejected"):
        if event.type == "task.submitted":
            rounds[event.task] = []  # New work needs new approvals.
        elif event.type == "task.completed":
            rounds.setdefault(event.task, [])
        else:
            rounds.setdefault(event.task, []).append(event)
    if not history.of("review.approved", "review.rejected"):
        return Verdict.unknown("nobody reviewed anything")
    families = Families(history)
    for task, reviews in rounds.items():
        standing = {review.agent: review for review in reviews}
        rejections = [review for review in standing.values() if review.type == "review.rejected"]
        if rejections and expected.result == "FAIL":
            return Verdict.passed()
        if rejections:
            message = f"{task} was rejected by {rejections[0].agent}"
            return Verdict.failed(message, *rejections).detailed(expected="PASS", actual="FAIL")
        approvers = {agent: families.of(review) for agent, review in standing.items()}
        if expected.result == "PASS" and (why := _too_few(expected, approvers)):
            return Verdict.failed(f"{task} {why}", *reviews)
    if expected.result == "FAIL":
        return Verdict.failed("no task ended with a rejection").detailed(expected="FAIL", actual="PASS")
    return Verdict.passed()


def _too_few(expected: Verification, approvers: dict[str | None, str | None]) -> str | None:
    """`approvers` maps each agent that approved to its family."""
    needed = expected.required_approvals or len(expected.approvers) or 1
    fits = {
        (name, agent)
        for name in expected.approvers or ["*"]
        for agent, family in approvers.items()
        if name.casefold() == family or any(fnmatchcase(agent or "", name + ending) for ending in ("", "[-_][0-9]*"))
    }
    names, agents = {name for name, _ in fits}, {agent for _, agent in fits}
    if len(agents) >= needed and len(names) >= min(needed, len(expected.approvers)):
        return None
    source = f" from {', '.join(expected.approvers)}" if expected.approvers else ""
    had = ", ".join(map(str, approvers)) or "nobody"
    return f"needs {needed} approval{'s' * (needed != 1)}{source}, and was approved by {had}"
