"""How a run stood when it failed, for the failure's record."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from msgspec import UNSET, UnsetType, to_builtins

from scrimmage.checks.expected.state import final_observations
from scrimmage.errors import UsageError
from scrimmage.history import Event, Failure, History
from scrimmage.history.payloads.run import ProcessExited, ProcessLeaked, RunFinished
from scrimmage.history.payloads.stack import ServiceStopping, StepStarted
from scrimmage.history.payloads.team import AgentLeft
from scrimmage.report.moment import moment_at

_MAX_NAMED = 8


def state_at(failure: Failure, dir: str) -> dict[str, Any] | UnsetType:
    """Just after the last event that the failure cites, or else as the team left it."""
    try:
        history = History.load(dir)
    except UsageError:  # The run may have failed before it wrote anything.
        return UNSET
    cited = [event for event in map(history.at, failure.events) if event and event.type != RunFinished.TYPE]
    last = max(cited or _before_clean_up(history), key=lambda event: event.seq, default=None)
    if last is None:
        return UNSET
    moment = to_builtins(moment_at(history, last.seq))
    return {
        "seq": last.seq,
        "t": last.t,
        **{key: moment[key] for key in ("tasks", "agents", "states", "processes", "open_calls")},
        "observed": [{"type": event.type, **event.data} for event in final_observations(history)],
    }


def _before_clean_up(history: History) -> list[Event]:
    events = list(takewhile(lambda event: not _starts_teardown(event), history))
    while events and _is_clean_up(events[-1]):
        events.pop()
    return events


def _starts_teardown(event: Event) -> bool:
    return event.type == StepStarted.TYPE and StepStarted.of(event).step.startswith("teardown")


def _is_clean_up(event: Event) -> bool:
    if event.type == ProcessExited.TYPE:
        return bool(ProcessExited.of(event).stopped)
    if event.type == AgentLeft.TYPE:
        return event.source == "board"
    is_remark = event.type.startswith("observed.")
    return is_remark or event.type in (RunFinished.TYPE, ServiceStopping.TYPE, ProcessLeaked.TYPE)


def state_lines(state: dict[str, Any]) -> Iterator[str]:
    """What was under way. A task that is complete, or an agent that waits for nothing, is left out."""
    unfinished = [_task(task) for task in state["tasks"].values() if task["state"] != "completed"]
    waiting = [
        f"{name} {agent['status']}"
        for name, agent in state["agents"].items()
        if agent["status"] in ("waiting for the model", "in a tool call")
    ]
    states = [f"{name} {value}" for name, value in state["states"].items()]
    parts = {"tasks": unfinished, "agents": waiting, "states": states, "running": state["processes"]}
    for label, items in parts.items():
        if len(items) > _MAX_NAMED:
            yield f"{label}: {', '.join(items[:_MAX_NAMED])} and {len(items) - _MAX_NAMED} more"
        elif items:
            yield f"{label}: {', '.join(items)}"


def _task(task: dict[str, Any]) -> str:
    owner = f" ({task['owner']})" if task["owner"] else ""
    return f"{task['id']} {task['state']}{owner}"
