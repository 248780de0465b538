"""What both channels do to put a call into the history."""

import re
from collections.abc import Mapping
from typing import Any

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.outside_exchange import OutsideExchange
from scrimmage.history import Log
from scrimmage.history.complaints import Complaints
from scrimmage.history.payloads.improvised import ObservedStandIn
from scrimmage.history.payloads.outside import Call, Ending
from scrimmage.history.payloads.run import ObservedFailure
from scrimmage.models.source import Unanswerable
from scrimmage.outside.calls import spelt
from scrimmage.outside.causes import Causes
from scrimmage.outside.hosts import CHECK
from scrimmage.outside.keys import Keys

_START = 2000
LONGEST_KEPT = 2**20
"""Of a longer body, such as a download, the history has only the start."""
_IDEMPOTENCY = re.compile(r"(x-)?idempoten(cy|ce)[-_]?(key|token)|paypal-request-id", re.IGNORECASE)


class Witness:
    def __init__(self, log: Log, keys: Keys) -> None:
        self.keys = keys
        self.causes = Causes(log)
        self.has_failed = False
        """Whether some call found nobody to answer it."""
        self._log = log
        self._complaints = Complaints()
        self._stood_in: set[ObservedStandIn] = set()

    def called(self, exchange: OutsideExchange, call: Call) -> None:
        exchange.requested_at = self._log.now()
        exchange.seq = self._log.write(call, source="outside", agent=exchange.agent or None, t=exchange.requested_at)

    def ended(self, exchange: OutsideExchange, outcome: Outcome, kind: type[Ending], **fields: Any) -> None:
        latency_ms = round((self._log.now() - exchange.requested_at) * 1000, 3)
        ending = kind(
            request=exchange.seq, latency_ms=latency_ms, answered_by=exchange.answered_by, fault=outcome.fault, **fields
        )
        self._log.write(ending, source="outside", agent=exchange.agent or None)

    def stood_in(self, stand_in: ObservedStandIn, agent: str = "") -> None:
        """What belongs to no call is recorded once."""
        if stand_in.request is None:
            if stand_in in self._stood_in:
                return
            self._stood_in.add(stand_in)
        self._log.write(stand_in, source="outside", agent=agent or None)

    def excerpt(self, body: Any) -> tuple[Any, str | None]:
        """A body as an event holds it, and for a long one the content id of all of it."""
        text = body if isinstance(body, str) else spelt(body)
        if len(text) <= _START:
            return body, None
        return text[:_START], self._log.keep(body) if len(text) <= LONGEST_KEPT else None

    def fail(self, error: Unanswerable, about: str, seq: int = 0) -> str:
        """Returns what the team is told. `about` names the call, and the first call to meet an error stands for all."""
        check = "cassette" if error.check == "cassette" else CHECK
        why = self.keys.hide(str(error))
        self.has_failed = True
        if self._complaints.is_news(check, why):
            self._log.write(ObservedFailure(check, f"{self.keys.hide(about):.300}: {why}", [seq] if seq else []))
        return f"Scrimmage: {why}"


def why_unheard(exchange: OutsideExchange, outcome: Outcome) -> str | None:
    """None if the team got a whole reply."""
    if exchange.hung_up:
        return "the client hung up before the reply"
    if outcome.fault == "lost_reply":
        return "the reply was lost"
    return "the connection was dropped" if outcome.response.drop else None


def idempotency_key(*places: Any) -> str | None:
    """What a client sends so that a retry has no second effect."""
    for place in places:
        for name in place if isinstance(place, Mapping) else ():
            if _IDEMPOTENCY.fullmatch(name) and place[name]:
                return str(place[name])
    return None
