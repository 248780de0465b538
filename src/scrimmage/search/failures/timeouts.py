"""Finds the client that may have timed out on a held reply. Only further runs can tell whether it did."""

import math
from collections.abc import Iterator

from msgspec import Struct

from scrimmage.exchange.arrivals import Key, held_arrivals
from scrimmage.exchange.scheduler.order import Freeze
from scrimmage.history import History, Result
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.run import ProcessLeaked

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
    exchange: Key
    agent: str
    seconds: float
    """For which the client had waited."""

    @property
    def freeze(self) -> Freeze:
        """Long enough to see whether it leaves again."""
        return Freeze(self.exchange, self.seconds * 1.5 + 0.5)


def suspect(history: History, result: Result) -> HangUp | None:
    """The hang-up that may explain a failure: a client waited for a held reply, left, and never got it."""
    if result.status == "PASS" or any(result.checks.get(check) == "fail" for check in _NEVER_RIGHT):
        return None
    if result.checks.get("max_requests") == "fail":  # Then it was Scrimmage that ended the clients.
        return None
    # A team that crashes hangs up on all its replies, so the longest wait is the one that ran out.
    longest = max(_hang_ups(history), key=lambda hang_up: hang_up.seconds, default=None)
    return longest if longest and longest.seconds >= _SHORTEST else None


def is_refuted(hang_up: HangUp, frozen: History) -> bool:
    """Whether the client was far more patient in a run that released nothing while it waited."""
    for arrival in held_arrivals(frozen):
        if arrival.outcome and arrival.key == hang_up.exchange:
            return not arrival.hung_up or arrival.outcome.t - arrival.event.t > hang_up.seconds * 2
    return False


def _hang_ups(history: History) -> Iterator[HangUp]:
    """Those that no fault explains, and that no retry made good."""
    arrivals = held_arrivals(history)
    faulted = {hit.request for hit in FaultInjected.all(history)}
    answered = {arrival.identity: arrival.outcome.seq for arrival in arrivals if arrival.outcome and arrival.answered}
    # From the first leak on, it is Scrimmage that ends the clients.
    end = min((event.seq for event in history.of(ProcessLeaked.TYPE)), default=math.inf)
    for arrival in arrivals:
        outcome = arrival.outcome
        if outcome is None or outcome.seq > end or not arrival.hung_up:
            continue
        retried = answered.get(arrival.identity, 0) > outcome.seq
        if not retried and arrival.event.seq not in faulted:
            yield HangUp(arrival.key, arrival.agent, outcome.t - arrival.event.t)
