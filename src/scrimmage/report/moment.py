"""How a team stood just after one event."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from msgspec import Struct

from scrimmage.errors import UsageError
from scrimmage.history import Event, History, TaskState, fold_tasks
from scrimmage.history.fields import with_whole_body
from scrimmage.history.outside import outside_calls
from scrimmage.history.outside_words import is_outside
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, ModelRequested, ToolCalled, ToolReturned
from scrimmage.history.payloads.run import ProcessExited, ProcessStarted
from scrimmage.history.payloads.team import AgentJoined, AgentLeft
from scrimmage.history.payloads.work import StateChanged
from scrimmage.history.tasks import GIVING_UP, TAKING, Holders
from scrimmage.history.views import run_info
from scrimmage.report.style import Style
from scrimmage.report.timeline import timeline
from scrimmage.text.json_text import as_json, as_text
from scrimmage.text.table import aligned
from scrimmage.text.terminal import one_line

_ACTIVITY = {
    AgentJoined.TYPE: "idle",
    ModelRequested.TYPE: "waiting for the model",
    ModelReplied.TYPE: "active",
    ModelFailed.TYPE: "active",
    ToolCalled.TYPE: "in a tool call",
    ToolReturned.TYPE: "active",
    AgentLeft.TYPE: "left",
    ProcessExited.TYPE: "exited",
    ProcessStarted.TYPE: "idle",
}


class AgentState(Struct):
    status: str = "not seen yet"
    state: Any = None
    """From its latest `state.changed`."""
    tasks: list[str] = []
    model_calls: int = 0
    last_event: int | None = None

    def note(self, event: Event) -> None:
        if event.type in _ACTIVITY:
            self.status = _ACTIVITY[event.type]
        elif self.last_event is None:
            self.status = "active"
        if event.type == ModelRequested.TYPE:
            self.model_calls += 1
        self.last_event = event.seq


class TaskStatus(Struct):
    id: str
    state: str
    needs: list[str]
    owner: str | None
    reworks: int
    rejected: bool
    """Whether a rejection has yet to be taken up."""

    @classmethod
    def of(cls, task: TaskState) -> "TaskStatus":
        return cls(task.id, task.state, task.needs, task.owner, task.reworks, task.rejection is not None)


class Moment(Struct, kw_only=True):
    format: int = 1
    event: Event
    tasks: dict[str, TaskStatus]
    agents: dict[str, AgentState]
    states: dict[str, Any]
    """The latest `state.changed` of each agent or task, and under `team` the one that names neither."""
    processes: list[str]
    """Those that are running."""
    open_calls: list[int]
    """The `seq` of each HTTP or MCP call that has not ended."""


def moment_at(history: History, seq: int) -> Moment:
    last = history.at(seq)
    if last is None:
        raise UsageError(f"this run has no event {seq}; its events go from 1 to {len(history)}")
    past = list(takewhile(lambda event: event.seq <= seq, history))
    agents = {name: AgentState() for name in run_info(history).agents or {}}
    states: dict[str, Any] = {}
    processes: dict[int, str] = {}
    holders = Holders()
    for event in past:
        if event.type == StateChanged.TYPE:
            states[event.agent or event.task or "team"] = StateChanged.of(event).to
        elif event.type == ProcessStarted.TYPE:
            started = ProcessStarted.of(event)
            processes[started.pid] = started.name
        elif event.type == ProcessExited.TYPE:
            processes.pop(ProcessExited.of(event).pid, None)
        elif event.type in TAKING + GIVING_UP:
            holders.apply(event)
        if event.agent:
            agent = agents.setdefault(event.agent, AgentState())
            agent.note(event)
            agent.state = states.get(event.agent)
    tasks = {id: TaskStatus.of(task) for id, task in fold_tasks(past).items()}
    for name, agent in agents.items():
        agent.tasks = [task for task in tasks if task in holders.held_by(name)]
    return Moment(
        event=last,
        tasks=tasks,
        agents=agents,
        states=states,
        processes=list(processes.values()),
        open_calls=_open_calls(history, seq),
    )


def _open_calls(history: History, seq: int) -> list[int]:
    begun = [made for made in outside_calls(history) if made.event.seq <= seq]
    return [made.event.seq for made in begun if made.answer is None or made.answer.seq > seq]


def render_moment(moment: Moment, history: History, style: Style) -> Iterator[str]:
    yield from timeline(history, [moment.event], style)
    for key, value in _in_full(moment.event, history).items():
        text = as_text(value)
        if key == "messages" and isinstance(value, list):
            text = "".join(f"\n{as_json(message)}" for message in value)
        yield f"    {style(one_line(key) + ':', 'dim')} {style(text)}".replace("\n", "\n        ")
    tasks = [(t.id, t.state, t.owner, t.reworks, ", ".join(t.needs)) for t in moment.tasks.values()]
    yield from _table(("task", "state", "owner", "reworks", "needs"), tasks, style)
    agents = [
        (name, a.status, a.state, ", ".join(a.tasks), a.model_calls, a.last_event and f"#{a.last_event}")
        for name, a in moment.agents.items()
    ]
    yield from _table(("agent", "status", "state", "holds", "model calls", "last event"), agents, style)
    other_states = [(name, state) for name, state in moment.states.items() if name not in moment.agents]
    yield from _table(("of", "state"), other_states, style)
    if moment.open_calls:
        yield f"\n{style('open calls:', 'bold')}"
        yield from timeline(history, list(filter(None, map(history.at, moment.open_calls))), style)
    if moment.processes:
        yield f"\n{style('running:', 'bold')} {one_line(', '.join(moment.processes))}"


def _in_full(event: Event, history: History) -> dict[str, Any]:
    """Every field of the event, with stored content in place of its ids."""
    content = {}
    if event.type == ModelRequested.TYPE:
        request = ModelRequested.of(event)
        content["system"] = history.content(request.system)
        content["tools"] = history.content(request.tools)
        content["messages"] = history.content_list(request.messages)
    elif event.type == ModelReplied.TYPE:
        content["reply"] = history.content(ModelReplied.of(event).reply)
    elif is_outside(event):
        content = with_whole_body(history, event).data
    return {key: content.get(key) or value for key, value in event.data.items()}


def _table(head: Sequence[str], rows: Sequence[Sequence[Any]], style: Style) -> list[str]:
    if not rows:
        return []
    cells = [[one_line(str(cell or "-"), 60) for cell in row] for row in rows]
    header, *lines = aligned([head, *cells])
    return ["", style(header, "bold"), *lines]
