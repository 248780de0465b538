"""The agents' states and the reviews' outcome, folded from events."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple, get_args

from scrimmage.checks.expected.shapes import AgentState, ExpectedAgents, Range, Verification
from scrimmage.checks.families import Families
from scrimmage.history import Event, History, Verdict
from scrimmage.history.matching import named
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.history.payloads.state import ObservedState
from scrimmage.history.payloads.team import AgentJoined, AgentLeft
from scrimmage.history.payloads.work import ReviewRejected, StateChanged, TaskCompleted, TaskStarted, TaskSubmitted
from scrimmage.history.tasks import GIVING_UP, REVIEWS, Holders
from scrimmage.history.vocabulary import TASK_FAILED
from scrimmage.text.words import counted

_WORK = (TaskStarted.TYPE, *GIVING_UP, TASK_FAILED)
_LIFE = (AgentJoined.TYPE, AgentLeft.TYPE, ProcessExited.TYPE, StateChanged.TYPE)
_LISTED = 20


class _Standing(NamedTuple):
    state: str
    cause: Event


def judge_agents(history: History, expected: ExpectedAgents) -> Iterator[Verdict]:
    # What comes after this mark is Scrimmage taking the team down.
    mark = history.latest(ObservedState.TYPE)
    events = [event for event in history.of(*_WORK, *_LIFE) if mark is None or event.seq < mark.seq]
    standings = _standings(events)
    active = [name for name, standing in standings.items() if standing.state in ("idle", "busy")]
    endings = {event.task: event.type for event in events if event.type in (TaskCompleted.TYPE, TASK_FAILED)}
    completed = [task for task, ending in endings.items() if ending == TaskCompleted.TYPE]
    failed = [task for task, ending in endings.items() if ending == TASK_FAILED]
    yield Verdict.passed()
    yield from _judge_count("active agents", active, expected.active_count)
    yield from _judge_count("completed tasks", completed, expected.completed_tasks)
    yield from _judge_count("failed tasks", failed, expected.failed_tasks)
    for pattern, state in expected.states.items():
        agents = [name for name in standings if named(pattern, name)]
        if not agents:
            yield Verdict.unknown(f"no event says that {pattern} joined or worked")
        for name in agents:
            actual, cause = standings[name]
            if actual != state:
                yield Verdict.failed(f"{name} is {actual}, not {state}", cause).detailed(expected=state, actual=actual)


def _judge_count(noun: str, names: Sequence[str | None], count: int | Range | None) -> Iterator[Verdict]:
    if count is None:
        return
    wanted = Range.of(count)
    if len(names) not in wanted:
        message = f"the number of {noun} is {len(names)}"
        if names:
            message += f" ({', '.join(map(str, names[:_LISTED]))})"
        yield Verdict.failed(f"{message}, not {wanted}").detailed(expected=str(wanted), actual=len(names))


def _standings(events: list[Event]) -> dict[str, _Standing]:
    """Each agent's state, and the event that put it there."""
    standings: dict[str, _Standing] = {}
    holders = Holders()
    for event in events:
        if event.type in _WORK:
            relieved = holders.apply(event)
            if relieved and not holders.held_by(relieved) and standings[relieved].state == "busy":
                standings[relieved] = _Standing("idle", event)
        state = _state_after(event)
        if event.agent and state:
            standings[event.agent] = _Standing(state, event)
    return standings


def _state_after(event: Event) -> str | None:
    match event.type:
        case TaskStarted.TYPE:
            return "busy"
        case AgentJoined.TYPE:
            return "idle"
        case StateChanged.TYPE:
            state = (StateChanged.of(event).to or "").lower()
            return state if state in get_args(AgentState) else None
        case AgentLeft.TYPE | ProcessExited.TYPE:
            return "error" if _ended_badly(event) else "stopped"
    return None


def _ended_badly(event: Event) -> bool:
    """A team's own `agent.left` may hold an exit code, so both shapes are read from either event."""
    exited = ProcessExited.of(event)
    crashed = exited.exit_code and not exited.stopped
    return bool(crashed or re.search("error|crash|fail|died", AgentLeft.of(event).reason))


def judge_verification(history: History, expected: Verification) -> Verdict:
    if not history.of(*REVIEWS):
        return Verdict.unknown("nobody reviewed anything")
    families = Families(history)
    for task, reviews in _last_rounds(history).items():
        standing = {review.agent: review for review in reviews}
        rejections = [review for review in standing.values() if review.type == ReviewRejected.TYPE]
        if rejections and expected.result == "FAIL":
            return Verdict.passed()
        if rejections:
            message = f"{task} was rejected by {rejections[0].agent}"
            return Verdict.failed(message, *rejections).detailed(expected="PASS", actual="FAIL")
        approvers = {agent: families.name(review) for agent, review in standing.items()}
        shortfall = _too_few(expected, approvers)
        if shortfall and expected.result == "PASS":
            return Verdict.failed(f"{task} {shortfall}", *reviews)
    if expected.result == "FAIL":
        return Verdict.failed("no task ended with a rejection").detailed(expected="FAIL", actual="PASS")
    return Verdict.passed()


def _last_rounds(history: History) -> dict[str | None, list[Event]]:
    """Each task's reviews since its last submission, since new work needs new approvals."""
    rounds: dict[str | None, list[Event]] = {}
    for event in history.of(TaskSubmitted.TYPE, TaskCompleted.TYPE, *REVIEWS):
        reviews = rounds.setdefault(event.task, [])
        if event.type == TaskSubmitted.TYPE:
            reviews.clear()
        elif event.type in REVIEWS:
            reviews.append(event)
    return rounds


def _too_few(expected: Verification, approvers: dict[str | None, str | None]) -> str | None:
    """`approvers` maps each agent that approved to its family."""
    needed = expected.required_approvals or len(expected.approvers) or 1
    fits = {
        (name, agent)
        for name in expected.approvers or ["*"]
        for agent, family in approvers.items()
        if name.casefold() == family or any(fnmatchcase(agent or "", name + ending) for ending in ("", "[-_][0-9]*"))
    }
    names = {name for name, _ in fits}
    agents = {agent for _, agent in fits}
    if len(agents) >= needed and len(names) >= min(needed, len(expected.approvers)):
        return None
    wanted = counted(needed, "approval")
    if expected.approvers:
        wanted += f" from {', '.join(expected.approvers)}"
    had = ", ".join(map(str, approvers)) or "nobody"
    return f"needs {wanted}, and was approved by {had}"
