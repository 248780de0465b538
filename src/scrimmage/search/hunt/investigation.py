"""A hunt's investigation. The regression test gets the replies as a script, and is tried warm before it runs cold."""

from msgspec.structs import replace

from scrimmage.checks.expected import EXPECTATIONS, Expected
from scrimmage.checks.hunt.baseline import baseline_of
from scrimmage.checks.hunt.hangs import LONGEST_PAUSE
from scrimmage.checks.registry import Rule
from scrimmage.exchange.faults.fault import Fault
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.search.failures.investigation import Investigation
from scrimmage.search.failures.shrinker import Budget
from scrimmage.search.hunt.triage import Suspect
from scrimmage.search.retold.scripting import scripted
from scrimmage.search.retrace import by_phrase
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials


class HuntInvestigation(Investigation):
    def __init__(self, failed: Trial, suspect: Suspect, trials: Trials, budget: Budget, timeout: float) -> None:
        """`timeout` is the user's, which the hunt may have shortened."""
        self._timeout = timeout
        self.suspect = suspect
        # The other rules would each cost their watchers and their baseline.
        rules = _rules_for(suspect.symptom.check, failed.job.scenario)
        narrowed = replace(failed, job=replace(failed.job, scenario=replace(failed.job.scenario, rules=rules)))
        super().__init__(narrowed, suspect.symptom, trials, budget, run=0)
        self._rules = rules
        self._warm = trials.pattern.scenario.warm
        self._aims_by_phrase = True
        self._script: Scenario | None = None
        self.cold: Trial | None = None

    @property
    def shrunk(self) -> Trial:
        return self._shrinker.best

    @property
    def _told(self) -> Trial:
        """Only in the shrunk one is it known what the model made up. But a hang is surer after a longer wait."""
        return self.shown if self._symptom.check == "no_hang" else self.shrunk

    def cold_job(self) -> Job:
        """The regression test or, if that passed, the run that it was made from."""
        job = self.shown.job
        folder = self._trials.job("confirmed", [], None, job.seed).folder
        baseline = baseline_of(self.shown.history) if job.scenario.needs_baseline else None
        return replace(job, folder=folder, baseline=baseline, scenario=replace(job.scenario, warm=None))

    @property
    def is_scripted(self) -> bool:
        """Whether the regression test's script brings the failure about."""
        return bool(self.reproduced)

    @property
    def was_confirmed(self) -> bool:
        return self.cold is not None and self._symptom.shown_by(self.cold) is not None

    def _fails(self, trial: Trial) -> bool:
        failure = self._symptom.shown_by(trial)
        is_as_grave = failure and (self.suspect.severity == "notice" or failure.severity != "notice")
        return bool(is_as_grave) and super()._fails(trial)

    def _confirm(self) -> Trial | None:
        best = self.shrunk
        is_plain = not (best.faults or best.trail.reorderings)
        # The script also answers the plain run, which a fixed team or a baseline may follow.
        self._script = self._scripted([best] if is_plain else [best, self._trials.run_plain(best)])
        confirmed = super()._confirm()
        if confirmed is None and self._faults() != self.shrunk.faults:
            self._aims_by_phrase = False
            return super()._confirm()
        return confirmed

    def _faults(self) -> list[Fault]:
        faults = self.shrunk.faults
        return [by_phrase(fault, self.shrunk.history) for fault in faults] if self._aims_by_phrase else faults

    def _base(self) -> Scenario:
        return self._script or self._scripted([self.shrunk])  # There is none yet after an interruption.

    def _timeout_for(self, hunted: Scenario) -> float:
        """A hang may cost all of it, so it is only as long as it takes to rule out a pause."""
        is_a_hang = self._symptom.check == "no_hang"
        return min(self._timeout, hunted.timeout + LONGEST_PAUSE) if is_a_hang else self._timeout

    def _expected(self, hunted: Scenario) -> Expected | None:
        if self._symptom.check in EXPECTATIONS:
            return hunted.expectations
        may_end_in_an_error = self._symptom.check in ("no_crash", "no_hang") and hunted.run and not self.shrunk.faults
        return Expected(exit_code="any") if may_end_in_an_error else None  # That is a fix too.

    def _scripted(self, trials: list[Trial]) -> Scenario:
        hunted = self._trials.pattern.scenario
        scenario = replace(
            hunted,
            rules=self._rules,
            timeout=self._timeout_for(hunted),
            expected=self._expected(hunted),
            may_fail_loudly=bool(self.shrunk.faults) and self._symptom.check not in EXPECTATIONS,
        )
        return scripted(scenario, [trial.history for trial in trials])


def _rules_for(check: str, scenario: Scenario) -> list[Rule]:
    """A scenario must check something, and `provider_accepts` is on anyway."""
    own = [rule for rule in scenario.rules if rule.check == check]
    return own or [rule for rule in scenario.rules if rule.check == "provider_accepts"]
