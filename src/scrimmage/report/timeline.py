"""Events as lines that a person can scan."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from scrimmage.history import Event
from scrimmage.report.style import Style
from scrimmage.text.terminal import one_line

_COLOURS = {
    **dict.fromkeys(["observed.failure", "observed.secret", "process.leaked", "verify.failed", "model.failed"], "red"),
    **dict.fromkeys(["observed.warning", "fault.injected", "action.refused", "review.rejected"], "yellow"),
    **dict.fromkeys(["task.completed", "review.approved", "verify.passed", "done.claimed"], "green"),
}

_ECHOES = ("type", "event", "agent", "task", "task_id", "time", "ts", "timestamp")
"""A team's log line usually repeats what the other columns say."""


def timeline(events: Sequence[Event], style: Style, marked: frozenset[int] = frozenset()) -> Iterator[str]:
    """One aligned line for each event. Those whose `seq` is in `marked` get an arrow."""
    if not events:
        return
    seq_width, time_width = len(str(events[-1].seq)) + 1, len(f"{max(event.t for event in events):.3f}s")
    agent_width = min(24, max(len(event.agent or "") for event in events))
    type_width = min(28, max(len(event.type) for event in events))
    asked: dict[str | None, object] = {}
    for event in events:
        if event.type == "model.requested":  # Each request of a tool loop repeats the user's text.
            before, asked[event.agent] = asked.get(event.agent), event.data.get("text")
            event = replace(event, data=event.data | {"text": ""}) if before == asked[event.agent] else event
        place = f"{f'#{event.seq}':>{seq_width}}  {f'{event.t:.3f}s':>{time_width}}"
        agent = f"{one_line(event.agent or '', 60):<{agent_width}}  " if agent_width else ""
        kind = f"{one_line(event.type, 60):<{type_width}}"
        arrow = ("→ " if event.seq in marked else "  ") if marked else ""
        room = max(30, style.width - len(arrow + place + agent + kind) - 4)
        yield (
            f"{style(arrow, 'red', 'bold')}{style(place, 'dim')}  {style(agent, 'cyan')}"
            f"{style(kind, _COLOURS.get(event.type, ''))}  {one_line(describe(event), room)}"
        ).rstrip()


def describe(event: Event) -> str:
    """What an event says beyond its type and agent."""
    try:
        text = _SENTENCES[event.type](event.data)
    except (KeyError, TypeError, AttributeError):  # A team's own log may use these types with other fields.
        text = _fields({key: value for key, value in event.data.items() if key not in _ECHOES})
    return f"{event.task}: {text}" if event.task and text else event.task or text


def _fields(data: dict[str, Any]) -> str:
    return " ".join(f"{key}={_value(value)}" for key, value in data.items() if value not in (None, "", [], {}))


def _value(value: Any) -> str:
    bare = isinstance(value, str) and value.isprintable() and value and " " not in value
    return str(value) if bare else json.dumps(value, ensure_ascii=False)


def _quoted(text: Any) -> str:
    return json.dumps(text, ensure_ascii=False) if text else ""


def _requested(data: dict[str, Any]) -> str:
    lane = f" ({data['lane']})" if data.get("lane", "main") != "main" else ""
    return f"call {data['call']} to {data['model']}{lane} {_quoted(data.get('text'))}"


def _replied(data: dict[str, Any]) -> str:
    fault = f" (fault: {_value(data['fault'])})" if data.get("fault") is not None else ""
    return f"call {data['call']}{fault} {_quoted(data.get('text'))}"


def _failed(data: dict[str, Any]) -> str:
    how = "the client hung up" if data.get("hung_up") else f"{data.get('status') or ''} {data.get('message') or ''}"
    return f"call {data['call']}: {how}"


def _sent(data: dict[str, Any]) -> str:
    return f"to {data['to'] if isinstance(data['to'], str) else ', '.join(data['to'])}: {_quoted(data['text'])}"


def _verified(data: dict[str, Any]) -> str:
    last = data["output"].strip().rpartition("\n")[2]
    return f"the claim #{data['claim']}, exit code {data['exit_code']} {_quoted(last)}"


_SENTENCES: dict[str, Callable[[dict[str, Any]], str]] = {
    "run.started": lambda d: f"{d['name']} (models: {d['mode']}, seed {d['seed']})",
    "run.finished": lambda d: f"{d['reason']} {d.get('error', '')}",
    "process.started": lambda d: f"{d['name']}: {d['command']}",
    "process.exited": lambda d: f"{d['name']}: exit code {d['exit_code']}{' (stopped)' if d.get('stopped') else ''}",
    "process.leaked": lambda d: f"{d['command']} (pid {d['pid']})",
    "observed.failure": lambda d: f"{d['check']}: {d['message']}",
    "observed.warning": lambda d: str(d["message"]),
    "verify.passed": _verified,
    "verify.failed": _verified,
    "model.requested": _requested,
    "model.replied": _replied,
    "model.failed": _failed,
    "tool.called": lambda d: f"{d['tool']}({_fields(d['args'])})",
    "tool.returned": lambda d: f"{d['tool']} {'failed: ' if d.get('is_error') else '→ '}{d['result']}",
    "message.sent": _sent,
    "state.changed": lambda d: f"{d['from']} → {d['to']} {_fields({k: d[k] for k in d if k not in ('from', 'to')})}",
    "action.refused": lambda d: f"{d['action']}: {d['reason']}",
}
