"""How long the team took to get over each injected fault."""

from collections import defaultdict
from typing import TypedDict

from scrimmage.history import Event, History
from scrimmage.history.lenient import names
from scrimmage.history.outside import OutsideCall, outside_calls
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.models import ModelReplied, ModelRequested
from scrimmage.history.payloads.outside import HttpFailed, HttpReplied, HttpRequested, McpCalled, McpFailed, McpReturned
from scrimmage.history.payloads.run import ProcessStarted
from scrimmage.history.payloads.team import AgentJoined, AgentProtected
from scrimmage.history.payloads.work import DoneClaimed, TaskCompleted, TaskReleased, TaskStarted, TaskSubmitted
from scrimmage.history.tasks import GIVING_UP, TAKING, Holders
from scrimmage.metrics.outside import target_of
from scrimmage.metrics.values import Amount, Count, Rate, mean, ms, rate

_RETURNS = (ModelRequested.TYPE, ProcessStarted.TYPE, TaskStarted.TYPE)
_ATTEMPTS = (*_RETURNS, *TAKING, AgentJoined.TYPE, TaskReleased.TYPE)
_PROGRESS = (ModelReplied.TYPE, TaskSubmitted.TYPE, TaskCompleted.TYPE, DoneClaimed.TYPE)
_CALLS = (HttpRequested.TYPE, McpCalled.TYPE)
_ENDINGS = (HttpReplied.TYPE, HttpFailed.TYPE, McpReturned.TYPE, McpFailed.TYPE)
_HARMLESS = (None, "delay")
"""The faults that leave a reply unspoilt."""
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
    """A fault waits for a sign of life, and then for progress, from an agent that it hit or on a task that one held.

    One that hit an HTTP or MCP call also waits for the next call of the same host or tool, and for its success.
    """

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
        self._calls: dict[int | None, OutsideCall] = {}
        """By the `seq` of the call, and by that of its ending."""
        self._last_hit: dict[Subject, int] = {}
        """The `seq` of the latest call of each target that a fault hit."""
        self._of_unknown_agents: dict[int, list[Fault]] = defaultdict(list)
        """By the `seq` of the call. While that is open, others' progress says nothing of whoever waits for it."""

    def follow(self) -> list[Fault]:
        if FaultInjected.TYPE not in self._history.types:
            return []
        for made in outside_calls(self._history):
            self._calls[made.event.seq] = made
            if made.answer:
                self._calls[made.answer.seq] = made
        types = (FaultInjected.TYPE, _STATE_REPLAYED, AgentProtected.TYPE, *_ATTEMPTS, *_PROGRESS, *_CALLS, *_ENDINGS)
        for event in self._history.of(*types):
            if event.type == FaultInjected.TYPE:
                self._on_fault(event)
            elif event.type == _STATE_REPLAYED:
                self._on_replay()
            elif event.type == AgentProtected.TYPE:
                self._on_protection(event)
            elif event.type in _CALLS:
                self._on_attempt(_targets(self._calls[event.seq]), event)
            elif event.type in _ENDINGS:
                self._on_ending(event)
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
        made = self._calls.get(FaultInjected.of(event).request)
        if made:
            if not subjects:
                self._of_unknown_agents[made.event.seq].append(fault)
            target = _targets(made)[0]
            self._last_hit[target] = made.event.seq
            subjects.append(target)
        self._await(fault, subjects or [_ANYONE])

    def _await(self, fault: Fault, subjects: list[Subject]) -> None:
        for subject in subjects:
            self._awaiting_attempt[subject].append(fault)
            self._awaiting_progress[subject].append(fault)

    def _on_ending(self, event: Event) -> None:
        made = self._calls.get(event.seq)
        if made is None or made.ending is None:  # A team's own log may hold replies that name no call.
            return
        for fault in self._of_unknown_agents.pop(made.event.seq, ()):
            self._await(fault, [_ANYONE])
        if made.failed or made.ending.fault not in _HARMLESS:
            return
        # A call that was already out when the fault hit is no second try.
        targets = [target for target in _targets(made) if made.event.seq >= self._last_hit.get(target, 0)]
        self._on_attempt(targets, event)
        self._on_progress(targets, event)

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
        return reply.fault in _HARMLESS and asked > self._killed.get(event.agent, 0)

    def _on_attempt(self, subjects: list[Subject], event: Event) -> None:
        for subject in subjects:
            for fault in self._awaiting_attempt.pop(subject, ()):
                if fault["recovery_initiated_at_ms"] is None:
                    fault["recovery_initiated_at_ms"] = ms(0, event.t)

    def _on_progress(self, subjects: list[Subject], event: Event) -> None:
        for subject in subjects:
            for fault in self._awaiting_progress.pop(subject, ()):
                _recovered(fault, ms(0, event.t))

    def _on_sign_of_life(self, event: Event) -> None:
        subjects = [("agent", event.agent), ("task", event.task), _ANYONE]
        self._on_attempt(subjects, event)
        if event.type in _PROGRESS:
            self._on_progress(subjects, event)
        if event.task and event.type in (TaskStarted.TYPE, *GIVING_UP):
            self._holders.apply(event)
        if event.task and event.type == TaskStarted.TYPE:  # The work had to be begun again.
            for fault in self._awaiting_progress.get(("task", event.task), ()):
                fault["state_loss_occurred"] |= fault["recovery_time_ms"] is None


def _targets(made: OutsideCall) -> list[Subject]:
    """Its host or tool as called by its agent, and as called by anyone."""
    target = f"{made.event.type} {target_of(made.call)}"
    return [(target, made.event.agent), (target, None)]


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
