"""What the faults on processes and files share: they need no exchange to act on."""

import math
from typing import TYPE_CHECKING

from scrimmage.exchange.base import Exchange, Outcome
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.injection import Injection, Record
from scrimmage.spec import Context, Invalid, Problems

if TYPE_CHECKING:
    from scrimmage.exchange.faults.machine import Machine


class Strike(Fault, frozen=True):
    """An exchange or an event only says when."""

    can_last = False

    def problems(self, context: Context) -> Problems:
        yield from super().problems(context)
        if missing := self.missing():
            yield missing
        elif not (self.agent or self.call or self.when or self.after or self.chance or self.destination):
            yield Invalid(f"nothing says when to {self.do}", "add after, or agent and call", ["do"])

    def missing(self) -> Invalid | None:
        """A key that it cannot do without."""
        return None

    @property
    def target(self) -> str | None:
        """The service or the file that it strikes. None for the agent's own process."""
        raise NotImplementedError

    @property
    def follows_events(self) -> bool:
        return self.after is not None and not (self.call or self.when or self.destination)

    @property
    def most_times(self) -> float:
        return self.times or (1 if self.chance is None else math.inf)

    def strike(self, machine: "Machine", agent: str | None, record: Record) -> bool:
        """Whether there was something to strike."""
        raise NotImplementedError

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        self.strike(injection.machine, injection.exchange.agent, injection.record)
        return await injection.proceed()

    @property
    def what(self) -> str:
        return f"{self.do} of {self.target}" if self.target else self.do
