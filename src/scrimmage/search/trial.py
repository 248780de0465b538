"""One run of an exploration, with what it came to."""

from msgspec import Struct

from scrimmage.exchange.choices import Choice
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import MAX_HOLD
from scrimmage.history import Failure, History, Result
from scrimmage.run.job import Job
from scrimmage.search.retrace import faults_as_fired
from scrimmage.search.shrinking import FAULT
from scrimmage.search.trail import Trail

_SYMPTOMS = ("exit_code", "stdout", "stderr")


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
    def cause(self) -> list[Choice]:
        """All that sets it apart from a run with no fault, in which everything goes in order of arrival."""
        return as_choices(self.faults) + [choice for choice in self.trail.choices if not choice.by_seed]

    @property
    def complaints(self) -> list[str]:
        return [failure.message for failure in self.result.failures]

    def failure(self, like: "Trial") -> Failure | None:
        """Its failure of the check that `like` broke. A rule says more than an exit code does."""
        check = min(like.result.failures, key=lambda failure: failure.check in _SYMPTOMS).check
        same = self.result.checks.get(check) == like.result.checks.get(check)
        return next((failure for failure in self.result.failures if same and failure.check == check), None)


def as_choices(faults: list[Fault]) -> list[Choice]:
    return [Choice(FAULT, str(fault), fault) for fault in faults]
