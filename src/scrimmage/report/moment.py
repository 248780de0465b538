"""How a team stood just after one event."""

import json
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from msgspec import Struct

from scrimmage.history import Event, History, TaskState, fold_tasks
from scrimmage.report.style import Style, one_line
from scrimmage.report.timeline import timeline

_ACTIVITY = {
    "agent.joined": "idle",
    "model.requested": "waiting for the model",
    "model.replied": "active",
    "model.failed": "active",
    "tool.called": "in a tool call",
    "tool.returned": "active",
    "agent.left": "left",
    "process.exited": "exited",
    "process.started": "idle",
}


class AgentState(Struct):
    status: str = "not seen yet"
    state: Any = None
    """From its latest `state.changed`."""
    tasks: list[str] = []
    model_calls: int = 0
    last_event: int | None = None


class Moment(Struct, kw_only=True):
    format: int = 1
    event: Event
    tasks: dict[str, TaskState]
    agents: dict[str, AgentState]
    states: dict[str, Any]
    """The latest `state.changed` of each agent or task, and under `team` the one that names neither."""
    processes: list[str]
    """Those that are running."""


def moment_at(history: History, last: Event) -> Moment:
    past = list(takewhile(lambda event: event.seq <= last.seq, history))
    agents = {name: AgentState() for name in history.info.get("agents") or {}}
    states: dict[str, Any] = {}
    processes: dict[Any, str] = {}
    for event in past:
        if event.type == "state.changed":
            states[event.agent or event.task or "team"] = event.data.get("to")
        elif event.type == "process.started":
            processes[event.data.get("pid")] = str(event.data.get("name"))
        elif event.type == "process.exited":
            processes.pop(event.data.get("pid"), None)
        if event.agent:
            agent = agents.setdefault(event.agent, AgentState())
            agent.status = _ACTIVITY.get(event.type) or (agent.status if agent.last_event else "active")
            agent.state, agent.last_event = states.get(event.agent), event.seq
            agent.model_calls += event.type == "model.requested"
    tasks = fold_tasks(past)
    for task in tasks.values():
        if task.owner in agents and task.state in ("assigned", "in_progress"):
            agents[task.owner].tasks.append(task.id)
    return Moment(event=last, tasks=tasks, agents=agents, states=states, processes=list(processes.values()))


def render_moment(moment: Moment, history: History, style: Style) -> Iterator[str]:
    yield from timeline([moment.event], style)
    for key, value in _in_full(moment.event, history).items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if key == "messages" and isinstance(value, list):
            text = "".join(f"\n{json.dumps(message, ensure_ascii=False)}" for message in value)
        yield f"    {style(one_line(key) + ':', 'dim')} {style(text)}".replace("\n", "\n        ")
    tasks = [(t.id, t.state, t.owner, t.reworks, ", ".join(t.needs)) for t in moment.tasks.values()]
    yield from _table(("task", "state", "owner", "reworks", "needs"), tasks, style)
    agents = [
        (name, a.status, a.state, ", ".join(a.tasks), a.model_calls, a.last_event and f"#{a.last_event}")
        for name, a in moment.agents.items()
    ]
    yield from _table(("agent", "status", "state", "holds", "model calls", "last event"), agents, style)
    yield from _table(("of", "state"), [row for row in moment.states.items() if row[0] not in moment.agents], style)
    if moment.processes:
        yield f"\n{style('running:', 'bold')} {one_line(', '.join(moment.processes))}"


def _in_full(event: Event, history: History) -> dict[str, Any]:
    """The event's data, with stored content in place of its ids."""
    data = dict(event.data)
    if event.type in ("model.requested", "model.replied"):
        for key in ("system", "tools", "reply", "messages"):
            if isinstance(id := data.get(key), str):
                data[key] = (history.content_list(id) if key == "messages" else history.content(id)) or id
    return data


def _table(head: Sequence[str], rows: Sequence[Sequence[Any]], style: Style) -> Iterator[str]:
    if rows:
        cells = [list(head), *([one_line(str(cell or "-"), 60) for cell in row] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
        yield from ["", style(lines[0], "bold"), *lines[1:]]
