"""From a history to a result. It needs no team and no model, so a stored run can be judged again."""

from collections.abc import Iterable, Iterator

from scrimmage.checks.loud_failure import ACCEPTED, failed_loudly, without_unfinished_work
from scrimmage.checks.verdicts import judge
from scrimmage.evidence.ledger import CHECK
from scrimmage.evidence.sight import blind_checks
from scrimmage.evidence.survey import completed, survey
from scrimmage.evidence.verify import unread_failures
from scrimmage.evidence.workspace import files_left_behind
from scrimmage.exchange.regressions import CHANGED, DIVERGED, UNSURE
from scrimmage.history import Event, Failure, History, Log, Result, RunFolder, Status, Verdict
from scrimmage.history.history import uncollected
from scrimmage.history.payloads.run import ObservedWarning, RunFinished
from scrimmage.history.views import run_info
from scrimmage.metrics import measure
from scrimmage.metrics.prices import look_up
from scrimmage.run.job import Job
from scrimmage.run.prices import remembered
from scrimmage.scenario.model import Scenario

_SEVERITY = {"pass": 0, "unknown": 1, "fail": 2}


@uncollected()
def conclude(history: History, scenario: Scenario, folder: RunFolder) -> Result:
    """The gaps in its evidence are left for `evidence.ledger` to settle, since other runs may excuse them."""
    info = run_info(history)
    verdicts = _verdicts(history, scenario)
    gave_up = scenario.may_fail_loudly and failed_loudly(history, verdicts)
    if gave_up:
        verdicts = without_unfinished_work(verdicts)
    checks: dict[str, str] = {}
    for name, verdict in verdicts:
        checks[name] = max(checks.get(name, "pass"), verdict.outcome, key=_SEVERITY.__getitem__)
    violates = scenario.expectations.violates or []
    if unfinished := _unfinished(history):
        failures = [unfinished]
    elif violates:
        failures = list(_against_violates([name for name in violates if name != CHECK], verdicts, checks))
    else:
        failures = [_failure(name, verdict) for name, verdict in verdicts if verdict.outcome != "pass"]
    status: Status = "ERROR" if unfinished else _status(failures)
    warnings = [warning.message for warning in ObservedWarning.all(history)]
    warnings += [f"{name}: {v.message}" for name, v in verdicts if v.outcome == "pass" and v.message]
    if gave_up:
        warnings.append(ACCEPTED)
    if failures:
        warnings += files_left_behind(scenario, history)
    if scenario.regression_of and status == "PASS" and any(text.startswith((CHANGED, DIVERGED)) for text in warnings):
        warnings.append(UNSURE)
    # Some prices change with the hour, which matters only where money was spent.
    prices = remembered if info.mode in ("script", "improvise", "replay") else look_up
    return Result(
        test_id=scenario.id,
        name=scenario.name,
        status=status,
        mode=info.mode or scenario.models.mode,
        seed=1 if info.seed is None else info.seed,
        repeat=info.repeat or 1,
        attempt=info.attempt or 1,
        duration_ms=round(history.events[-1].t * 1000) if history.events else 0,
        checks=checks,
        failures=failures,
        caught=[_failure(name, v) for name, v in verdicts if v.outcome == "fail" and name in violates],
        warnings=list(dict.fromkeys(warnings)),
        evidence=survey(scenario, history, verdicts, cut_short=gave_up),
        metrics=dict(measure(history, status == "PASS", folder.history.stat().st_size, prices=prices)),
        dir=str(folder.path),
    )


def has_failed(scenario: Scenario, log: Log, ending: str) -> bool:
    """For a run whose team is done: whether it fails by all that is known before the clean-up."""
    if ending in ("interrupted", "error"):
        return False
    finished = RunFinished(reason=ending, used=sorted(log.used))
    last = Event(log.seq + 1, log.now(), finished.TYPE, data=finished.to_data())
    history = History([*History.load(log.folder), last], log.folder)
    if log.hid_private:
        from scrimmage.history.restored import RestoredHistory

        history = RestoredHistory(history, log.secrets)
    return conclude(history, scenario, log.folder).status != "PASS"


def errored(job: Job, message: str, misused: bool = False) -> Result:
    """The result of a run that Scrimmage could not carry out."""
    return Result(
        test_id=job.scenario.id,
        name=job.scenario.name,
        status="ERROR",
        mode=job.scenario.models.mode,
        seed=job.seed,
        repeat=job.repeat,
        attempt=job.attempt,
        failures=[Failure("run", message, failure_type="usage" if misused else "error")],
        dir=job.folder,
    )


def _verdicts(history: History, scenario: Scenario) -> list[tuple[str, Verdict]]:
    verdicts = [*_timeout(history), *judge(history, scenario.rules, scenario.expectations, scenario.folder)]
    if completed(history):
        verdicts = _without_blind_passes(verdicts, blind_checks(scenario, history))
    return verdicts + [("verify", verdict) for verdict in unread_failures(scenario, history)]


def _status(failures: list[Failure]) -> Status:
    if any(failure.check == "timeout" for failure in failures):
        return "TIMEOUT"
    return "FAIL" if failures else "PASS"


def _timeout(history: History) -> Iterator[tuple[str, Verdict]]:
    finished = history.latest(RunFinished.TYPE)
    if finished and RunFinished.of(finished).reason == "timeout":
        message = f"the run did not end within {run_info(history).timeout or 0:g} s"
        yield "timeout", Verdict.failed(message, finished).detailed(failure_type="timeout")


def _without_blind_passes(
    verdicts: list[tuple[str, Verdict]], blind: Iterable[tuple[str, Verdict]]
) -> list[tuple[str, Verdict]]:
    """A check that failed, or could not tell, has said enough already."""
    told = {name for name, verdict in verdicts if verdict.outcome != "pass"}
    unknown = [(name, verdict) for name, verdict in blind if name not in told]
    replaced = {name for name, _ in unknown}
    return [(name, verdict) for name, verdict in verdicts if name not in replaced] + unknown


def _unfinished(history: History) -> Failure | None:
    finished = history.latest(RunFinished.TYPE)
    if finished is None:
        return Failure("run", "the history stops before run.finished, so the run was cut off", failure_type="error")
    ending = RunFinished.of(finished)
    if ending.reason in ("interrupted", "error"):
        return Failure("run", ending.error or "the run was interrupted", [finished.seq], "error")
    return None


def _against_violates(
    wanted: list[str], verdicts: list[tuple[str, Verdict]], checks: dict[str, str]
) -> Iterator[Failure]:
    for name, verdict in verdicts:
        if verdict.outcome == "fail" and name not in wanted:
            yield _failure(name, verdict)
    for name in wanted:
        if checks.get(name) != "fail":
            instead = _what_it_did(name, verdicts)
            yield Failure("violates", f"{name} was expected to fail, but it {instead}", expected=wanted)


def _what_it_did(check: str, verdicts: list[tuple[str, Verdict]]) -> str:
    own = [verdict for name, verdict in verdicts if name == check]
    for verdict in own:
        if verdict.outcome == "unknown":
            return f"could not tell: {verdict.message}"
    return "passed" if own else "was not checked"


def _failure(check: str, verdict: Verdict) -> Failure:
    message = verdict.message if verdict.outcome == "fail" else f"could not tell: {verdict.message}"
    return Failure(check, message, list(verdict.events), **verdict.details)
