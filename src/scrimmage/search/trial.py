"""One run of an exploration, with what it came to."""

from msgspec import Struct

from scrimmage.exchange.choices import REPLY, Choice
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import AFTER, MAX_HOLD, Guide
from scrimmage.history import History, Result
from scrimmage.history.payloads.run import ProcessStarted
from scrimmage.run.job import Job
from scrimmage.search.retrace import faults_as_fired
from scrimmage.search.trail import Trail

FAULT = "fault"
"""The kind of choice whose value is a `Fault`."""


class Trial(Struct, frozen=True):
    job: Job
    result: Result
    history: History
    trail: Trail

    @property
    def faults(self) -> list[Fault]:
        return faults_as_fired(self.job.scenario.faults, self.history)

    @property
    def max_hold(self) -> float:
        return self.job.search.max_hold if self.job.search else MAX_HOLD

    @property
    def guide(self) -> Guide:
        """The one that it was given."""
        return self.job.search.guide if self.job.search else Guide()

    @property
    def cause(self) -> list[Choice]:
        """All that sets it apart from the plainest run, but for its order."""
        own = [choice for choice in self.trail.choices if choice.kind != AFTER and not choice.by_seed]
        return as_choices(self.faults) + own

    @property
    def replies(self) -> list[Choice]:
        """Where an improvising model did not do the usual."""
        return [choice for choice in self.cause if choice.kind == REPLY]

    @property
    def was_warm(self) -> bool:
        return any(event.data.get("warm") for event in self.history.of(ProcessStarted.TYPE))

    @property
    def complaints(self) -> list[str]:
        return [failure.message for failure in self.result.failures]


def as_choices(faults: list[Fault]) -> list[Choice]:
    return [Choice(FAULT, str(fault), fault) for fault in faults]
