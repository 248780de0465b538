"""How long the team took to get over each injected fault."""

from collections import defaultdict
from typing import TypedDict

from scrimmage.history import Event, History
from scrimmage.history.lenient import names
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.models import ModelReplied, ModelRequested
from scrimmage.history.payloads.run import ProcessStarted
from scrimmage.history.payloads.team import AgentJoined, AgentProtected
from scrimmage.history.payloads.work import DoneClaimed, TaskCompleted, TaskReleased, TaskStarted, TaskSubmitted
from scrimmage.history.tasks import GIVING_UP, TAKING, Holders
from scrimmage.metrics.values import Amount, Count, Rate, mean, ms, rate

_RETURNS = (ModelRequested.TYPE, ProcessStarted.TYPE, TaskStarted.TYPE)
_ATTEMPTS = (*_RETURNS, *TAKING, AgentJoined.TYPE, TaskReleased.TYPE)
_PROGRESS = (ModelReplied.TYPE, TaskSubmitted.TYPE, TaskCompleted.TYPE, DoneClaimed.TYPE)
_STATE_REPLAYED = "state.replayed"
"""Only a team writes it."""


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
    faults = _Follower(history).follow()
    times = [fault["recovery_time_ms"] for fault in faults if fault["recovery_time_ms"] is not None]
    return {
        "faults_injected": len(faults),
        "faults_recovered": len(times),
        "recovery_rate": rate(len(times), len(faults)),
        "recovery_time_ms": mean(times),
        "faults": faults[:limit],
    }


Subject = tuple[str, str | None]
_ANYONE: Subject = ("team", None)


class _Follower:
    """A fault waits for a sign of life, and then for progress, from an agent that it hit or on a task that one held."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._faults: list[Fault] = []
        self._awaiting_attempt: dict[Subject, list[Fault]] = defaultdict(list)
        self._awaiting_progress: dict[Subject, list[Fault]] = defaultdict(list)
        self._unreplayed: list[Fault] = []
        self._holders = Holders()
        self._protected: set[str] = set()
        self._killed: dict[str | None, int] = {}
        """The `seq` at which each agent was last killed."""

    def follow(self) -> list[Fault]:
        if FaultInjected.TYPE not in self._history.types:
            return []
        types = (FaultInjected.TYPE, _STATE_REPLAYED, AgentProtected.TYPE, *_ATTEMPTS, *_PROGRESS)
        for event in self._history.of(*types):
            if event.type == FaultInjected.TYPE:
                self._on_fault(event)
            elif event.type == _STATE_REPLAYED:
                self._on_replay()
            elif event.type == AgentProtected.TYPE:
                self._on_protection(event)
            elif event.type != ModelReplied.TYPE or self._helps(event):
                self._on_sign_of_life(event)
        return self._faults

    def _on_fault(self, event: Event) -> None:
        fault = _struck(self._history, event, sorted(self._protected))
        self._faults.append(fault)
        self._unreplayed.append(fault)
        subjects: list[Subject] = []
        for agent in fault["agents"]:
            if fault["fault_type"] == "kill":
                self._killed[agent] = event.seq
            subjects.append(("agent", agent))
            subjects += [("task", task) for task in self._holders.started_by(agent)]
        for subject in subjects or [_ANYONE]:
            self._awaiting_attempt[subject].append(fault)
            self._awaiting_progress[subject].append(fault)

    def _on_replay(self) -> None:
        for fault in self._unreplayed:
            if fault["recovery_time_ms"] is None:
                fault["replay_invoked"] = fault["state_loss_occurred"] = True
        self._unreplayed.clear()

    def _on_protection(self, event: Event) -> None:
        if AgentProtected.of(event).protected is False:
            self._protected.discard(event.agent or "main")
        else:
            self._protected.add(event.agent or "main")

    def _helps(self, event: Event) -> bool:
        """Not if the reply is spoilt, nor if it was on its way to a process that has been killed since it asked."""
        reply = ModelReplied.of(event)
        asked = reply.request or event.seq
        return reply.fault in (None, "delay") and asked > self._killed.get(event.agent, 0)

    def _on_sign_of_life(self, event: Event) -> None:
        for subject in (("agent", event.agent), ("task", event.task), _ANYONE):
            for fault in self._awaiting_attempt.pop(subject, ()):
                if fault["recovery_initiated_at_ms"] is None:
                    fault["recovery_initiated_at_ms"] = ms(0, event.t)
            if event.type in _PROGRESS:
                for fault in self._awaiting_progress.pop(subject, ()):
                    _recovered(fault, ms(0, event.t))
        if event.task and event.type in (TaskStarted.TYPE, *GIVING_UP):
            self._holders.apply(event)
        if event.task and event.type == TaskStarted.TYPE:  # The work had to be begun again.
            for fault in self._awaiting_progress.get(("task", event.task), ()):
                fault["state_loss_occurred"] |= fault["recovery_time_ms"] is None


def _recovered(fault: Fault, now_ms: int) -> None:
    if fault["recovery_time_ms"] is None:
        fault["recovery_completed_at_ms"] = now_ms
        fault["recovery_time_ms"] = max(now_ms - fault["fault_injected_at_ms"], 0)


def _struck(history: History, event: Event, protected: list[str]) -> Fault:
    injected = FaultInjected.of(event)
    agents = injected.agents or names(event.agent)
    return {
        "fault": event.seq,
        "fault_type": injected.do or "unknown",
        "agents": agents,
        "fault_injected_at_ms": ms(0, event.t),
        "recovery_initiated_at_ms": None,
        "recovery_completed_at_ms": None,
        "recovery_time_ms": None,
        "state_loss_occurred": False,
        "replay_invoked": False,
        "protected_agents": protected,
        "agents_lost": [agent for agent in agents if injected.do == "kill" and not _returns(history, agent, event)],
    }


def _returns(history: History, agent: str, after: Event) -> bool:
    signs = (history.latest(type, agent=agent) for type in _RETURNS)
    return any(sign and sign.seq > after.seq for sign in signs)
