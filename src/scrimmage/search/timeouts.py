"""Finds the client that may have timed out on a held reply. Only further runs can tell whether it did."""

from msgspec import Struct

from scrimmage.exchange.scheduler.order import Freeze
from scrimmage.history import Event, History, Result
from scrimmage.history.fields import request_of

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
        return Freeze(self.agent, self.call, self.seconds * 1.5 + 0.5)


def suspect(history: History, result: Result) -> HangUp | None:
    """The hang-up that may explain a failure: a client waited for a held reply, left, and never got it."""
    if result.status == "PASS" or any(result.checks.get(check) == "fail" for check in _NEVER_RIGHT):
        return None
    faulted = {event.data.get("request") for event in history.of("fault.injected")}
    answered = {_asked(history, reply): reply.seq for reply in history.of("model.replied")}
    leaked = [event.seq for event in history.of("process.leaked")]
    hang_ups = []
    for failure in history.of("model.failed"):
        if leaked and leaked[0] < failure.seq:  # From here on it is Scrimmage that ends the clients.
            break
        request = request_of(history, failure)
        retried = answered.get(_asked(history, failure), 0) > failure.seq
        if request and failure.data.get("hung_up") and request.seq not in faulted and not retried:
            hang_ups.append(HangUp(request.agent or "main", request.data["call"], failure.t - request.t))
    # A team that crashes hangs up on all its replies, so the longest wait is the one that ran out.
    longest = max(hang_ups, key=lambda hang_up: hang_up.seconds, default=None)
    return longest if longest and longest.seconds >= _SHORTEST else None


def is_refuted(hang_up: HangUp, frozen: History) -> bool:
    """Whether the client was far more patient in a run that released nothing while it waited."""
    for answer in frozen.of("model.replied", "model.failed"):
        request = request_of(frozen, answer)
        if request and (request.agent, request.data["call"]) == (hang_up.agent, hang_up.call):
            return not answer.data.get("hung_up") or answer.t - request.t > hang_up.seconds * 2
    return False


def _asked(history: History, answer: Event) -> tuple[str | None, str | None]:
    request = request_of(history, answer)
    return answer.agent, request.data.get("messages") if request else None
