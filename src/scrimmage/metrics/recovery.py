"""How long the team took to get over each injected fault."""

from collections import defaultdict
from typing import TypedDict

from scrimmage.history import Event, History
from scrimmage.metrics.values import Amount, Count, Rate, mean, ms, names, number, rate, text

_ATTEMPTS = ("model.requested", "process.started", "agent.joined", "task.released", "task.assigned", "task.started")
_PROGRESS = ("model.replied", "task.submitted", "task.completed", "done.claimed")


class Fault(TypedDict):
    fault: int
    fault_type: str
    agents: list[str]
    fault_injected_at_ms: Count
    recovery_initiated_at_ms: Count | None
    recovery_completed_at_ms: Count | None
    recovery_time_ms: Count | None
    state_loss_occurred: bool
    replay_invoked: bool
    protected_agents: list[str]
    agents_lost: list[str]


class Recovery(TypedDict):
    faults_injected: Count
    faults_recovered: Count
    recovery_rate: Rate | None
    recovery_time_ms: Amount | None
    faults: list[Fault]


def recovery(history: History, limit: int | None) -> Recovery:
    faults = _follow(history) if "fault.injected" in history.types else []
    times = [time for fault in faults if (time := fault["recovery_time_ms"]) is not None]
    return {
        "faults_injected": len(faults),
        "faults_recovered": len(times),
        "recovery_rate": rate(len(times), len(faults)),
        "recovery_time_ms": mean(times),
        "faults": faults[:limit],
    }


Subject = tuple[str, str | None]
_ANYONE: Subject = ("team", None)


def _follow(history: History) -> list[Fault]:
    """A fault waits for a sign of life, and then for progress, from an agent that it hit or on a task that one held."""
    faults: list[Fault] = []
    held: dict[str | None, set[str]] = defaultdict(set)
    protected: set[str] = set()
    silent: dict[Subject, list[Fault]] = defaultdict(list)
    unwell: dict[Subject, list[Fault]] = defaultdict(list)
    unreplayed: list[Fault] = []
    killed: dict[str | None, int] = {}
    for event in history.of("fault.injected", "state.replayed", "agent.protected", *_ATTEMPTS, *_PROGRESS):
        if event.type == "fault.injected":
            fault = _struck(history, event, sorted(protected))
            faults.append(fault)
            unreplayed.append(fault)
            killed |= dict.fromkeys(fault["agents"] if fault["fault_type"] == "kill" else (), event.seq)
            subjects: list[Subject] = [("agent", agent) for agent in fault["agents"]]
            subjects += [("task", task) for agent in fault["agents"] for task in held[agent]]
            for subject in subjects or [_ANYONE]:
                silent[subject].append(fault)
                unwell[subject].append(fault)
        elif event.type == "state.replayed":
            while unreplayed:
                fault = unreplayed.pop()
                if fault["recovery_time_ms"] is None:
                    fault["replay_invoked"] = fault["state_loss_occurred"] = True
        elif event.type == "agent.protected":
            (protected.discard if event.data.get("protected") is False else protected.add)(event.agent or "main")
        elif event.type != "model.replied" or _helps(event, killed.get(event.agent, 0)):
            for subject in (("agent", event.agent), ("task", event.task), _ANYONE):
                _heard(event, silent.pop(subject, []), unwell.pop(subject, []) if event.type in _PROGRESS else [])
            _track(event, held, unwell)
    return faults


def _helps(reply: Event, killed: int) -> bool:
    """Not if it is spoilt, nor if it was on its way to a process that has been killed since it asked."""
    asked = number(reply.data.get("request")) or reply.seq
    return reply.data.get("fault") in (None, "delay") and asked > killed


def _struck(history: History, event: Event, protected: list[str]) -> Fault:
    agents = names(event.data.get("agents") or event.agent)
    kind = text(event, "do") or "unknown"
    return {
        "fault": event.seq,
        "fault_type": kind,
        "agents": agents,
        "fault_injected_at_ms": ms(0, event.t),
        "recovery_initiated_at_ms": None,
        "recovery_completed_at_ms": None,
        "recovery_time_ms": None,
        "state_loss_occurred": False,
        "replay_invoked": False,
        "protected_agents": protected,
        "agents_lost": [agent for agent in agents if kind == "kill" and not _returns(history, agent, event)],
    }


def _returns(history: History, agent: str, after: Event) -> bool:
    signs = (history.latest(type, agent=agent) for type in ("model.requested", "process.started", "task.started"))
    return any(sign and sign.seq > after.seq for sign in signs)


def _heard(event: Event, stirring: list[Fault], recovered: list[Fault]) -> None:
    for fault in stirring:
        if fault["recovery_initiated_at_ms"] is None:
            fault["recovery_initiated_at_ms"] = ms(0, event.t)
    for fault in recovered:
        if fault["recovery_time_ms"] is None:
            now = fault["recovery_completed_at_ms"] = ms(0, event.t)
            fault["recovery_time_ms"] = max(now - fault["fault_injected_at_ms"], 0)


def _track(event: Event, held: dict[str | None, set[str]], unwell: dict[Subject, list[Fault]]) -> None:
    if event.type == "task.started" and event.task:
        held[event.agent].add(event.task)
        for fault in unwell.get(("task", event.task), []):  # The work had to be begun again.
            fault["state_loss_occurred"] |= fault["recovery_time_ms"] is None
    elif event.type in ("task.submitted", "task.released", "task.completed") and event.task:
        held[event.agent].discard(event.task)
