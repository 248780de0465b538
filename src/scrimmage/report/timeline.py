"""Events as lines that a person can scan."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from scrimmage.history import Event, History
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.models import ModelRequested
from scrimmage.report.sentences import describe, shown_agent
from scrimmage.report.style import Style
from scrimmage.text.terminal import one_line

_COLOURS = {
    **dict.fromkeys(["observed.failure", "observed.secret", "process.leaked", "verify.failed", "model.failed"], "red"),
    **dict.fromkeys(["observed.warning", "fault.injected", "action.refused", "review.rejected"], "yellow"),
    **dict.fromkeys(["task.completed", "review.approved", "verify.passed", "done.claimed"], "green"),
}


def timeline(
    history: History, events: Sequence[Event], style: Style, marked: frozenset[int] = frozenset()
) -> Iterator[str]:
    """One aligned line for each of these events of the history. Those whose `seq` is in `marked` get an arrow."""
    if not events:
        return
    seq_width = len(f"#{events[-1].seq}")
    time_width = len(f"{max(event.t for event in events):.3f}s")
    agent_width = min(24, max(len(shown_agent(event) or "") for event in events))
    type_width = min(28, max(len(event.type) for event in events))
    failures = {made.answer.seq for made in outside_calls(history) if made.answer and made.failed}
    for event in _without_repeated_text(events):
        seq = f"#{event.seq}".rjust(seq_width)
        time = f"{event.t:.3f}s".rjust(time_width)
        place = f"{seq}  {time}"
        agent = ""
        if agent_width:
            agent = f"{one_line(shown_agent(event) or '', 60):<{agent_width}}  "
        kind = one_line(event.type, 60).ljust(type_width)
        colour = "red" if event.seq in failures else _COLOURS.get(event.type, "")
        arrow = ""
        if marked:
            arrow = "→ " if event.seq in marked else "  "
        room = max(30, style.width - len(arrow + place + agent + kind) - 4)
        yield (
            f"{style(arrow, 'red', 'bold')}{style(place, 'dim')}  {style(agent, 'cyan')}"
            f"{style(kind, colour)}  {one_line(describe(event, history), room)}"
        ).rstrip()


def _without_repeated_text(events: Sequence[Event]) -> Iterator[Event]:
    """Each request of a tool loop repeats the user's text."""
    asked: dict[str | None, str] = {}
    for event in events:
        if event.type == ModelRequested.TYPE:
            text = ModelRequested.of(event).text
            if asked.get(event.agent) == text:
                event = replace(event, data=event.data | {"text": ""})
            asked[event.agent] = text
        yield event
