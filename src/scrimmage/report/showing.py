"""A stored run as `scrimmage show` prints it: its events, and then its result."""

from collections.abc import Iterator, Sequence

from scrimmage.history import Event, Failure, History, Result
from scrimmage.history.payloads.exchange import ObservedTurn
from scrimmage.history.payloads.run import RunFinished
from scrimmage.history.views import run_info
from scrimmage.report.style import STATUS_COLOURS, Style, elapsed
from scrimmage.report.timeline import timeline
from scrimmage.text.terminal import one_line
from scrimmage.text.words import counted

_MOST_CITED = 20


def render_run(history: History, events: Sequence[Event], result: Result | None, style: Style) -> Iterator[str]:
    """`events` are those of the history that are to be shown."""
    failures = result.failures if result else []
    cited = frozenset(seq for failure in failures for seq in failure.events)
    yield from timeline(history, events, style, cited)
    name = one_line(run_info(history).name or "")
    size = counted(len(history), "event")
    if result is None:
        state = "not judged" if RunFinished.latest(history) else "still going, or cut off"
        yield f"\n{name}  {style(f'{size}, {state}', 'dim')}"
        return
    status = style(result.status, STATUS_COLOURS[result.status], "bold")
    yield f"\n{status} {name}  {style(f'{size}, {elapsed(result.duration_ms)}', 'dim')}"
    for failure in failures:
        yield _failure(failure, style)
    for warning in result.warnings:
        yield f"  {style('warning:', 'yellow')} {one_line(warning)}"


def is_routine(event: Event) -> bool:
    """Whether it only notes that a held reply left in the order it came."""
    if event.type != ObservedTurn.TYPE:
        return False
    turn = ObservedTurn.of(event)
    return not turn.waiting or turn.waiting[0] == turn.site


def _failure(failure: Failure, style: Style) -> str:
    text = f"  {style(failure.check, 'red', 'bold')}: {style(failure.message)}".replace("\n", "\n      ")
    if failure.events:
        cited = ", ".join(f"#{seq}" for seq in failure.events[:_MOST_CITED])
        text += style(f" ({cited})", "dim")
    return text
