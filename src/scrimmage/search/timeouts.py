"""Finds the client that may have timed out on a held reply. Only further runs can tell whether it did."""

import math
from collections.abc import Iterator

from msgspec import Struct

from scrimmage.exchange.channels import MODEL
from scrimmage.exchange.scheduler.order import Freeze
from scrimmage.history import History, Result
from scrimmage.history.payloads.run import ProcessLeaked
from scrimmage.history.views import ModelCall, model_calls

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


class HangUp(Struct, frozen=True):
    agent: str
    call: int
    seconds: float
    """For which the client had waited."""

    @property
    def freeze(self) -> Freeze:
        """Long enough to see whether it leaves again."""
        return Freeze((MODEL.name, self.agent, self.call), self.seconds * 1.5 + 0.5)


def suspect(history: History, result: Result) -> HangUp | None:
    """The hang-up that may explain a failure: a client waited for a held reply, left, and never got it."""
    if result.status == "PASS" or any(result.checks.get(check) == "fail" for check in _NEVER_RIGHT):
        return None
    # A team that crashes hangs up on all its replies, so the longest wait is the one that ran out.
    longest = max(_hang_ups(history), key=lambda hang_up: hang_up.seconds, default=None)
    return longest if longest and longest.seconds >= _SHORTEST else None


def is_refuted(hang_up: HangUp, frozen: History) -> bool:
    """Whether the client was far more patient in a run that released nothing while it waited."""
    for call in model_calls(frozen):
        if call.answer and (call.event.agent, call.request.call) == (hang_up.agent, hang_up.call):
            return not _hung_up(call) or call.answer.t - call.event.t > hang_up.seconds * 2
    return False


def _hang_ups(history: History) -> Iterator[HangUp]:
    """Those that no fault explains, and that no retry made good."""
    calls = model_calls(history)
    answered = {_asked(call): call.answer.seq for call in calls if call.answer and call.reply}
    # From the first leak on, it is Scrimmage that ends the clients.
    end = min((event.seq for event in history.of(ProcessLeaked.TYPE)), default=math.inf)
    for call in calls:
        if call.answer and call.answer.seq < end and _hung_up(call) and not call.faults:
            retried = answered.get(_asked(call), 0) > call.answer.seq
            if not retried:
                yield HangUp(call.event.agent or "main", call.request.call, call.answer.t - call.event.t)


def _hung_up(call: ModelCall) -> bool:
    return call.failure is not None and call.failure.hung_up


def _asked(call: ModelCall) -> tuple[str | None, str | None]:
    return call.event.agent, call.request.messages
