"""Judges `no_hang`, from what `sandbox/idleness.py` saw."""

import re

from scrimmage.checks.hunt.exceptions import Raised, unhandled
from scrimmage.checks.hunt.findings import finding, mishaps, told, was_turned_away
from scrimmage.checks.hunt.invention import follows_a_stand_in
from scrimmage.history import History, Verdict
from scrimmage.history.history import view
from scrimmage.history.payloads.watched import ENDINGS, ObservedIdle
from scrimmage.history.result import Severity

LONGEST_PAUSE = 30
"""Seconds of a sleep, or of a back-off where the provider has not said how long to wait."""
_RUNS_UNTIL_STOPPED = re.compile(r"(?i)\b(?:ctrl|control)[-+ ]c\b")


@view
def judge_hang(history: History) -> Verdict:
    event = history.latest(ObservedIdle.TYPE)
    if event is None or was_turned_away(history):
        return Verdict.passed()
    idle = ObservedIdle.of(event)
    endings = history.of(*ENDINGS)
    last_of_each = {ending.agent: ending for ending in endings}.values()
    failures = [one for one in last_of_each if one.type.endswith("failed") or (one.get("status") or 0) >= 400]
    severity: Severity = "bug" if endings else "notice"
    if idle.certain:
        state = "every thread is blocked, and none has a timer"
    else:
        state = f"until the timeout it did nothing for {idle.seconds:.0f} s, but for a timer that keeps waking it"
        # An event loop does not show which of its timers are set, so one may be that of a retry.
        if any(one.t + (one.get("retry_after") or 0) + 1 > event.t for one in failures):
            return Verdict.passed()
        if failures and idle.seconds < LONGEST_PAUSE:
            severity = "notice"
            state += "; a longer timeout would rule out a back-off"
    interrupted = _interrupted(history)
    if doubt := _doubt_about(history, idle, interrupted):
        severity = "notice"
        state += f"; {doubt}"
    lines = [f"the team waits for {idle.waits_for}, has no request open, and does not end", state]
    lines += interrupted.shown if interrupted else []
    last = next(reversed(mishaps(history) or endings), None)
    if mishaps(history):
        lines.append(f"after {told(mishaps(history)[0])}")
    elif last:
        lines.append(f"the last thing that it got was a {last.type} for {last.agent or 'the team'}")
    cause = f"waits for {idle.waits_for}" + (" after a fault" if mishaps(history) else "")
    return finding(severity, cause, last.agent if last else None, lines, last, event)


def _doubt_about(history: History, idle: ObservedIdle, interrupted: Raised | None) -> str:
    """Why the wait may be meant, or may be our doing. Empty if there is no such reason."""
    is_in_a_sleep = interrupted is not None and interrupted.frames[-1].function == "sleep"
    may_be_a_pause = not idle.certain and idle.seconds < LONGEST_PAUSE
    if may_be_a_pause and (is_in_a_sleep or idle.waits_for == "time to pass"):
        return "it sleeps, as in a pause or between two polls"
    if _RUNS_UNTIL_STOPPED.search(history.output() + history.output(stream="stderr")):
        return "it says that it runs until it is stopped"
    if not mishaps(history) and follows_a_stand_in(history):
        return "it follows an outside answer that was made up, or that failed"
    return ""


def _interrupted(history: History) -> Raised | None:
    """The watcher has interrupted the team. In asyncio that cancels the main task, whose traceback comes first."""
    chain = unhandled(history.output(stream="stderr"))
    if not chain or chain[-1].type != "KeyboardInterrupt":
        return None
    return next((raised for raised in reversed(chain) if raised.type == "CancelledError"), chain[-1])
