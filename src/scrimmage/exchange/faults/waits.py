"""Faults that keep a client waiting."""

from scrimmage.exchange.base import Exchange, Outcome
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection
from scrimmage.spec import Duration


class Delay(Fault, frozen=True):
    story = "the reply to {request} was delayed"

    for_: Duration | None = None
    """For delay: how long it lasts; 1s unless said."""

    @property
    def has_timer(self) -> bool:
        return True

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record()
        await injection.wait(1 if self.for_ is None else self.for_)
        return await injection.proceed()


class Hang(Fault, frozen=True):
    story = "{request} was never answered"

    for_: Duration | None = None
    """For hang: when the connection is dropped; never unless said."""

    @property
    def has_timer(self) -> bool:
        return bool(self.for_)

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        injection.record()
        return await injection.leave_unanswered(self.for_)
