"""Tells a failure that is only a client's time-out on a held reply."""

import re

from msgspec import Struct

from scrimmage.history import Event, History, Result

_TIMED_OUT = re.compile(r"timed[ _-]?out|time-?out(?![=),])", re.IGNORECASE)
"""Leaves out the argument `timeout` in a traceback's lines of code."""
_SHORTEST = 0.05
"""A client that leaves sooner than this was not kept waiting."""
_NEVER_RIGHT = {
    "at_most_once",
    "dependencies_respected",
    "never",
    "no_false_done",
    "one_owner_per_task",
    "reviewed_before_done",
    "reviewer_is_not_author",
}
"""A time-out may leave work undone, but it is no excuse for breaking one of these."""


class TimeOut(Struct, frozen=True):
    agent: str | None
    seconds: float


def excuse(history: History, result: Result) -> TimeOut | None:
    """The time-out that explains a failure: a client gave up on a held reply for good, and the team said so."""
    if result.status == "PASS" or any(result.checks.get(check) == "fail" for check in _NEVER_RIGHT):
        return None
    faulted = {event.data.get("request") for event in history.of("fault.injected")}
    answered = {_asked(history, reply): reply.seq for reply in history.of("model.replied")}
    time_outs = []
    for failure in history.of("model.failed"):
        request = history.at(failure.data.get("request") or 0)
        retried = answered.get(_asked(history, failure), 0) > failure.seq
        if request and failure.data.get("hung_up") and request.seq not in faulted and not retried:
            time_outs.append(TimeOut(request.agent, failure.t - request.t))
    # A team that crashes hangs up on all its replies, so the longest wait is the one that ran out.
    longest = max(time_outs, key=lambda time_out: time_out.seconds, default=None)
    if longest and longest.seconds >= _SHORTEST and _says_so(history):
        return longest
    return None


def _asked(history: History, answer: Event) -> tuple[str | None, str | None]:
    request = history.at(answer.data.get("request") or 0)
    return answer.agent, request.data.get("messages") if request else None


def _says_so(history: History) -> bool:
    names = {event.data["name"] for event in history.of("process.started") if "name" in event.data}
    return any(_TIMED_OUT.search(history.output(name, stream)) for name in names for stream in ("stdout", "stderr"))
