"""Why a test failed, told so that a person can act on it. The console, JUnit, GitHub and pytest all show this."""

import re
import shlex
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from msgspec import UNSET

from scrimmage.errors import UsageError
from scrimmage.history import Event, Failure, History, RunFolder
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.run import ObservedFailure, RunFinished, RunStarted
from scrimmage.history.views import run_info
from scrimmage.report.failure_state import state_lines
from scrimmage.report.style import Style
from scrimmage.report.summary import TestReport
from scrimmage.report.timeline import timeline
from scrimmage.text.json_text import as_json
from scrimmage.text.terminal import one_line, plain, uncoloured

_MAX_FAILURES = 10
_MAX_EVENTS = 8
_MAX_LINES = 12
_SIGN_OFF = r"(\n\})?\n+(Node\.js v.*|note: .*RUST_BACKTRACE.*|exit status \d+)\Z"
"""What a runtime prints after its stack trace."""


def explain(test: TestReport, style: Style) -> list[str]:
    """Each failure with the events that it cites, what the team last printed, and the commands to go on with."""
    history = _history(test.dir)
    indented = Style(style.colour, style.width - 4)
    lines = []
    # A client that tries again gets the same failure again, under another number.
    alike: dict[tuple[str, str], list[Failure]] = {}
    # What a team never got to do would bury the reason why it could not begin.
    causes = [failure for failure in test.failures if failure.check == "setup"]
    for failure in causes or test.failures:
        alike.setdefault((failure.check, re.sub(r"(?<= )\d+\b", "", failure.message)), []).append(failure)
    for failure, *repeats in list(alike.values())[:_MAX_FAILURES]:
        first, *rest = failure.message.split("\n")
        lines.append(f"{style(failure.check, 'red', 'bold')}: {style(first)}")
        lines += [f"    {line}" for line in (*map(style, rest), *_evidence(failure, history, indented))]
        if repeats:
            lines.append(style(f"    and {len(repeats)} more like it", "dim"))
    if len(alike) > _MAX_FAILURES:
        lines.append(style(f"and {len(alike) - _MAX_FAILURES} more, in result.json", "dim"))
    effects = dict.fromkeys(failure.check for failure in test.failures if failure.check != "setup")
    if causes and effects:
        lines.append(style(f"so these did not pass either: {', '.join(effects)}", "dim"))
    lines += _logs(test, indented)
    lines += _state(test, history, indented)
    if len(test.runs) > 1 and not test.hunted:
        lines.append(style(_tally(test), "dim"))
    if history.events:
        lines.append(f"{style('history:', 'dim')} {style(shlex.join(['scrimmage', 'show', str(test.dir)]))}")
    if test.rerun:
        lines.append(f"{style('rerun:  ', 'dim')} {style(test.rerun)}")
    return lines


def headline(test: TestReport) -> str:
    """The first failure, on one line."""
    if not test.failures:
        return test.status
    first = test.failures[0]
    return one_line(f"{first.check}: {first.message}", 500)


def _logs(test: TestReport, style: Style) -> Iterator[str]:
    """Each traceback, and the end of the team's stderr. What a message has quoted is not quoted again."""
    quoted = [failure.message for failure in test.failures]
    for traceback in test.tracebacks or ():
        yield f"{style('traceback in', 'dim')} {style(traceback.log_file)}"
        if not any(traceback.text in text for text in quoted):
            yield from (f"    {line}" for line in _barred(traceback.text.split("\n"), style))
    if not (test.dir and _crashed(test)):
        return
    last = _tail(RunFolder(test.dir).log("main", "stderr"))
    told = any(last in text for text in quoted)
    ending = re.sub(_SIGN_OFF, "", plain(last))
    ends_in_traceback = any(
        traceback.log_file.endswith("main.stderr.log") and ending.endswith(traceback.text.rpartition("\n")[2])
        for traceback in test.tracebacks or ()
    )
    if last and not told and not ends_in_traceback:
        yield style("stderr ends with:", "dim")
        yield from (f"    {line}" for line in _quote(last, style))


def _state(test: TestReport, history: History, style: Style) -> Iterator[str]:
    """Only for a run that was cut short. In any other, the cited events say more."""
    state = test.state_snapshot
    finished = RunFinished.latest(history)
    if not state or (finished and finished.reason == "completed"):
        return
    lines = list(state_lines(state))
    if lines:
        yield style(f"state after #{state['seq']}:", "dim")
    yield from (f"    {one_line(line, style.width)}" for line in lines)


def _evidence(failure: Failure, history: History, style: Style) -> Iterator[str]:
    if failure.check == "timeout":
        # The events just before the end show who was waiting for what.
        limit = run_info(history).timeout or 0
        limit += sum(finished.timeout_from or 0 for finished in RunFinished.all(history))
        cited = [event for event in history if event.t <= limit and event.type != RunStarted.TYPE][-5:]
        if cited:
            yield style("the last events in time:", "dim")
    else:
        events = filter(None, map(history.at, failure.events))
        cited = [event for event in events if event.type not in (ObservedFailure.TYPE, RunFinished.TYPE)]
        cited = _with_failed_endings(cited, history)
    yield from _first_and_last(history, cited, style)
    if isinstance(failure.actual, str):
        if failure.actual.strip() not in failure.message:
            yield from _quote(failure.actual, style)
        elif not failure.actual.strip():
            yield style("(it is empty)", "dim")
    elif isinstance(failure.actual, list | dict) and failure.check != "state.files":  # Its message says all.
        for label, value in (("expected:", failure.expected), ("actual:  ", failure.actual)):
            if value is not UNSET:
                yield f"{style(label, 'dim')} {one_line(as_json(value), style.width - 10)}"


def _with_failed_endings(cited: list[Event], history: History) -> list[Event]:
    """A call that was made twice is mostly explained by what came of the first."""
    seqs = {event.seq for event in cited}
    failed = [made.answer for made in outside_calls(history) if made.failed and made.event.seq in seqs]
    endings = [ending for ending in failed if ending and ending.seq not in seqs]
    if not endings:
        return cited
    return sorted(cited + endings, key=attrgetter("seq"))


def _first_and_last(history: History, events: list[Event], style: Style) -> list[str]:
    if len(events) <= _MAX_EVENTS:
        return list(timeline(history, events, style))
    half = _MAX_EVENTS // 2
    rows = list(timeline(history, events[:half] + events[-half:], style))
    rows.insert(half, style(f"… {len(events) - _MAX_EVENTS} more", "dim"))
    return rows


def _quote(text: str, style: Style) -> Iterator[str]:
    """The last lines of a program's output."""
    lines = uncoloured(text).replace("\r\n", "\n").strip("\n").split("\n")
    if len(lines) > _MAX_LINES:
        lines = ["…", *lines[-_MAX_LINES:]]
    return _barred(lines, style)


def _barred(lines: list[str], style: Style) -> Iterator[str]:
    """Behind a bar, so that none can pass for a line of ours."""
    for line in lines:
        if len(line) > 300:
            line = line[:299] + "…"
        yield f"{style('│', 'dim')} {style(line)}".rstrip()


def _crashed(test: TestReport) -> bool:
    """Whether the team's stderr is likely to hold the cause, and is not shown already."""
    checks = {failure.check for failure in test.failures}
    return bool(checks & {"exit_code", "timeout"}) and "stderr" not in checks


def _tally(test: TestReport) -> str:
    finals = test.final_runs
    if len(finals) == 1 and test.attempts > 1:
        return f"attempts: {', '.join(run.status for run in test.runs)}"
    runs = finals if len(finals) > 1 else test.runs
    failed = [run for run in runs if run.status != "PASS"]
    seed = next((run.seed for run in test.runs if run.dir == test.dir), "?")
    return f"{len(failed)} of {len(runs)} runs failed; this one had seed {seed}"


def _history(folder: str | None) -> History:
    try:
        return History.load(folder) if folder else History([])
    except UsageError:  # The run may have failed before it wrote anything.
        return History([])


def _tail(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            stream.seek(max(0, file.stat().st_size - 4000))
            return stream.read().decode(errors="replace").rstrip()
    except OSError:
        return ""
