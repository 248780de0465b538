"""How many agents work, how often, and how much each holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from scrimmage.checks.families import Families
from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.models import vendor
from scrimmage.spec import Context, Count, Invalid, Problems, Spec
from scrimmage.text.likeness import lookalike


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
        return f"more than {self.max}" if self.max is not None and count > self.max else None


class Spread(Bounds, frozen=True):
    """Bounds on a count, and on its spread over model families. A bare number is `min`."""

    families: dict[str, Bounds] = {}
    """Bounds for each family."""
    even: bool = False
    """Whether the families' counts must differ by no more than one."""

    def judge(self, events: list[Event], families: Families, what: str) -> Verdict:
        if missed := self.missed(len(events)):
            return Verdict.failed(f"{len(events)} {what}, {missed}", *events[-20:])
        if not (self.families or self.even):
            return Verdict.passed()
        counts = Counter(families.of(event) for event in events)
        if stranger := next((event for event in events if families.of(event) is None), None):
            return Verdict.unknown(f"the model family of {stranger.agent} is not known; give it a family", stranger)
        spread = ", ".join(f"{count} {family}" for family, count in counts.most_common())
        for family, bounds in self.families.items():
            if missed := bounds.missed(counts[family.casefold()] or counts[vendor(family)]):
                return Verdict.failed(f"of the {what}, {missed} were {family}: {spread}", *events[-20:])
        if self.even and max(counts.values()) - min(counts.values()) > 1:
            return Verdict.failed(f"the {what} were not spread evenly: {spread}", *events[-20:])
        for family in self.families:
            if not counts[family.casefold()] and not vendor(family) and lookalike(family, map(str, counts)):
                return Verdict.passed(f'no agent is of the family "{family}": {spread}')
        return Verdict.passed()


@rule
def max_tasks_per_agent(history: History, limit: Count = 5) -> Verdict:
    """No agent holds more than this many tasks at once, counting those assigned to it and those it has started."""
    held: dict[str | None, dict[str | None, Event]] = defaultdict(dict)
    holder: dict[str | None, str] = {}
    for event in history.of("task.assigned", "task.started", "task.submitted", "task.released", "task.completed"):
        if event.task in holder:
            del held[holder.pop(event.task)][event.task]
        if event.agent and event.task and event.type in ("task.assigned", "task.started"):
            holder[event.task], held[event.agent][event.task] = event.agent, event
            if len(tasks := held[event.agent]) > limit:
                message = (
                    f"{event.agent} held {len(tasks)} tasks at once ({', '.join(map(str, tasks))}), more than {limit}"
                )
                return Verdict.failed(message, *tasks.values())
    return Verdict.passed() if held else Verdict.unknown("no agent was seen to be assigned a task, or to start one")


@rule
def concurrent_agents(history: History, bounds: Spread) -> Verdict:
    """The number of agents at work at once is within bounds. Once `min` have joined, no fewer may go on."""
    joins = history.of("agent.joined")
    changes = history.of("agent.joined", "agent.left", "task.started", "task.submitted") if joins else _spans(history)
    present: dict[str | None, Event] = {}
    peak: list[Event] = []
    left = None
    for event in changes:
        if event.type == "agent.left":
            present.pop(event.agent, None)
            left = event
        elif event.type.startswith("task."):
            if left and len(present) < (bounds.min or 0) <= len(peak):
                message = f"after {left.agent} left, work went on with {len(present)} agents, fewer than {bounds.min}"
                return Verdict.failed(message, left, event)
        elif event.agent:
            present[event.agent] = event
            peak = list(present.values()) if len(present) > len(peak) else peak
    if not peak:
        return Verdict.unknown("no agent joined or asked a model")
    return bounds.judge(peak, Families(history), "agents at once")


def _spans(history: History) -> list[Event]:
    """An agent that never says it joined is at work from its first model request until its last reply."""
    first, last = _firsts(history.of("model.requested")), _firsts(history.of("model.requested", "model.replied")[::-1])
    ends = [Event(event.seq, event.t, "agent.left", agent=event.agent) for event in last]
    return sorted(first + ends, key=lambda event: event.seq)


def _firsts(events: Iterable[Event], *keys: str) -> list[Event]:
    firsts: dict[tuple[str | None, ...], Event] = {}
    for event in events:
        firsts.setdefault((event.agent, *(str(event.data.get(key)) for key in keys)), event)
    return list(firsts.values())


@rule
def invocations(history: History, bounds: Spread) -> Verdict:
    """The number of times that agents are set to work is within bounds: turns in a roster, else conversations."""
    turns = [turn for turn in history.of("turn.started") if turn.data.get("attempt", 1) == 1]
    asked = (request for request in history.of("model.requested") if request.data.get("lane", "main") == "main")
    if not (counted := turns or _firsts(asked, "conversation")):
        return Verdict.unknown("no agent took a turn or asked a model")
    return bounds.judge(counted, Families(history), "invocations")
