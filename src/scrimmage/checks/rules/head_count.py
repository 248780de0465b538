"""How many agents work, how often, and how much each holds."""

from collections import Counter

from scrimmage.checks.families import Families
from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.models import vendor
from scrimmage.history.payloads.models import ModelReplied, ModelRequested
from scrimmage.history.payloads.team import AgentJoined, AgentLeft, TurnStarted
from scrimmage.history.payloads.work import TaskStarted, TaskSubmitted
from scrimmage.history.tasks import GIVING_UP, TAKING, Holders
from scrimmage.history.views import conversations
from scrimmage.spec import Context, Count, Invalid, Problems, Spec
from scrimmage.text.likeness import lookalike

_CITED = 20


class Bounds(Spec, frozen=True):
    """A bare number is `min`."""

    shorthand = "min"

    min: int | None = None
    max: int | None = None

    def problems(self, context: Context) -> Problems:
        if self == type(self)():
            yield Invalid("these bounds allow anything", "give min or max")
        if (self.min or 0) < 0 or (self.max is not None and self.max < (self.min or 0)):
            yield Invalid("no count fits these bounds", "keep min from 0 up to max")

    def missed(self, count: int) -> str | None:
        if count < (self.min or 0):
            return f"fewer than {self.min}"
        if self.max is not None and count > self.max:
            return f"more than {self.max}"
        return None


class Spread(Bounds, frozen=True):
    """Bounds on a count, and on its spread over model families. A bare number is `min`."""

    families: dict[str, Bounds] = {}
    """Bounds for each family."""
    even: bool = False
    """Whether the families' counts must differ by no more than one."""

    def judge(self, events: list[Event], families: Families, what: str) -> Verdict:
        if missed := self.missed(len(events)):
            return Verdict.failed(f"{len(events)} {what}, {missed}", *events[-_CITED:])
        if not (self.families or self.even):
            return Verdict.passed()
        counts: Counter[str | None] = Counter()
        for event in events:
            name = families.name(event)
            if name is None:
                return Verdict.unknown(f"the model family of {event.agent} is not known; give it a family", event)
            counts[name] += 1
        spread = ", ".join(f"{count} {family}" for family, count in counts.most_common())
        for family, bounds in self.families.items():
            if missed := bounds.missed(counts[family.casefold()] or counts[vendor(family)]):
                return Verdict.failed(f"of the {what}, {missed} were {family}: {spread}", *events[-_CITED:])
        if self.even and max(counts.values()) - min(counts.values()) > 1:
            return Verdict.failed(f"the {what} were not spread evenly: {spread}", *events[-_CITED:])
        for family in self.families:
            if not counts[family.casefold()] and not vendor(family) and lookalike(family, map(str, counts)):
                return Verdict.passed(f'no agent is of the family "{family}": {spread}')
        return Verdict.passed()


@rule
def max_tasks_per_agent(history: History, limit: Count = 5) -> Verdict:
    """No agent holds more than this many tasks at once, counting those assigned to it and those it has started."""
    holders = Holders()
    taken = False
    for event in history.of(*TAKING, *GIVING_UP):
        if not event.task:
            continue
        holders.apply(event)
        if event.agent and event.type in TAKING:
            taken = True
            held = holders.held_by(event.agent)
            if len(held) > limit:
                message = f"{event.agent} held {len(held)} tasks at once ({', '.join(map(str, held))})"
                return Verdict.failed(f"{message}, more than {limit}", *held.values())
    if not taken:
        return Verdict.unknown("no agent was seen to be assigned a task, or to start one")
    return Verdict.passed()


@rule
def concurrent_agents(history: History, bounds: Spread) -> Verdict:
    """The number of agents at work at once is within bounds. Once `min` have joined, no fewer may go on."""
    present: dict[str | None, Event] = {}
    peak: list[Event] = []
    left = None
    for event in _comings_and_goings(history):
        if event.type == AgentLeft.TYPE:
            present.pop(event.agent, None)
            left = event
        elif event.type in (TaskStarted.TYPE, TaskSubmitted.TYPE):
            if left and len(present) < (bounds.min or 0) <= len(peak):
                message = f"after {left.agent} left, work went on with {len(present)} agents, fewer than {bounds.min}"
                return Verdict.failed(message, left, event)
        elif event.agent:
            present[event.agent] = event
            if len(present) > len(peak):
                peak = list(present.values())
    if not peak:
        return Verdict.unknown("no agent joined or asked a model")
    return bounds.judge(peak, Families(history), "agents at once")


def _comings_and_goings(history: History) -> list[Event]:
    """Where no agent says that it joined, each is at work from its first model request until its last reply."""
    if AgentJoined.TYPE in history.types:
        return history.of(AgentJoined.TYPE, AgentLeft.TYPE, TaskStarted.TYPE, TaskSubmitted.TYPE)
    first = {event.agent: event for event in reversed(history.of(ModelRequested.TYPE))}
    last = {event.agent: event for event in history.of(ModelRequested.TYPE, ModelReplied.TYPE)}
    goings = [Event(event.seq, event.t, AgentLeft.TYPE, agent=event.agent) for event in last.values()]
    return sorted([*first.values(), *goings], key=lambda event: event.seq)


@rule
def invocations(history: History, bounds: Spread) -> Verdict:
    """The number of times that agents are set to work is within bounds: turns in a roster, else conversations."""
    turns = [event for event, turn in TurnStarted.each(history) if turn.attempt in (None, 1)]
    counted = turns or _openings(history)
    if not counted:
        return Verdict.unknown("no agent took a turn or asked a model")
    return bounds.judge(counted, Families(history), "invocations")


def _openings(history: History) -> list[Event]:
    """The first request of each conversation, in the main lane."""
    openings = []
    for conversation in conversations(history):
        requests = [call.event for call in conversation.calls if call.request.in_main_lane]
        openings += requests[:1]
    return sorted(openings, key=lambda event: event.seq)
