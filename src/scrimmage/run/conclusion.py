"""From a history to a result. It needs no team and no model, so a stored run can be judged again."""

from collections.abc import Iterable, Iterator

from scrimmage.checks.verdicts import judge
from scrimmage.evidence.ledger import CHECK
from scrimmage.evidence.sight import blind_checks
from scrimmage.evidence.survey import completed, survey
from scrimmage.evidence.verify import unread_failures
from scrimmage.history import Failure, History, Result, RunFolder, Status, Verdict
from scrimmage.history.history import uncollected
from scrimmage.metrics import measure
from scrimmage.metrics.prices import look_up
from scrimmage.run.job import Job
from scrimmage.run.prices import remembered
from scrimmage.scenario.model import Scenario

_SEVERITY = {"pass": 0, "unknown": 1, "fail": 2}


@uncollected()
def conclude(history: History, scenario: Scenario, folder: RunFolder) -> Result:
    """The gaps in its evidence are left for `evidence.ledger` to settle, since other runs may excuse them."""
    info, expected = history.info, scenario.expectations
    verdicts = [*_timeout(history), *judge(history, scenario.rules, expected, scenario.folder)]
    if completed(history):
        verdicts = _without_blind_passes(verdicts, blind_checks(scenario, history))
    verdicts += [("verify", verdict) for verdict in unread_failures(scenario, history)]
    checks: dict[str, str] = {}
    for name, verdict in verdicts:
        checks[name] = max(checks.get(name, "pass"), verdict.outcome, key=_SEVERITY.__getitem__)
    if expected.violates:
        failures = list(_against_violates([name for name in expected.violates if name != CHECK], verdicts, checks))
    else:
        failures = [_failure(name, verdict) for name, verdict in verdicts if verdict.outcome != "pass"]
    status: Status = "TIMEOUT" if any(f.check == "timeout" for f in failures) else "FAIL" if failures else "PASS"
    if unfinished := _unfinished(history):
        status, failures = "ERROR", [unfinished]
    warnings = [event.data["message"] for event in history.of("observed.warning")]
    warnings += [f"{name}: {v.message}" for name, v in verdicts if v.outcome == "pass" and v.message]
    # Some prices change with the hour, which matters only where money was spent.
    prices = remembered if info.get("mode") in ("script", "replay") else look_up
    return Result(
        test_id=scenario.id,
        name=scenario.name,
        status=status,
        mode=info.get("mode", scenario.models.mode),
        seed=info.get("seed", 1),
        repeat=info.get("repeat", 1),
        attempt=info.get("attempt", 1),
        duration_ms=round(history.events[-1].t * 1000) if history.events else 0,
        checks=checks,
        failures=failures,
        caught=[_failure(name, v) for name, v in verdicts if v.outcome == "fail" and name in (expected.violates or ())],
        warnings=list(dict.fromkeys(warnings)),
        evidence=survey(scenario, history, verdicts),
        metrics=dict(measure(history, status == "PASS", folder.history.stat().st_size, prices=prices)),
        dir=str(folder.path),
    )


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


def _timeout(history: History) -> Iterator[tuple[str, Verdict]]:
    finished = history.latest("run.finished")
    if finished and finished.data.get("reason") == "timeout":
        message = f"the run did not end within {history.info.get('timeout', 0):g} s"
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
    finished = history.latest("run.finished")
    if finished is None:
        return Failure("run", "the history stops before run.finished, so the run was cut off", failure_type="error")
    if finished.data.get("reason") in ("interrupted", "error"):
        return Failure("run", finished.data.get("error", "the run was interrupted"), [finished.seq], "error")
    return None


def _against_violates(
    wanted: list[str], verdicts: list[tuple[str, Verdict]], checks: dict[str, str]
) -> Iterator[Failure]:
    for name, verdict in verdicts:
        if verdict.outcome == "fail" and name not in wanted:
            yield _failure(name, verdict)
    for name in wanted:
        if checks.get(name) != "fail":
            reasons = [v.message for check, v in verdicts if check == name and v.outcome == "unknown"]
            instead = f"could not tell: {reasons[0]}" if reasons else "passed" if name in checks else "was not checked"
            yield Failure("violates", f"{name} was expected to fail, but it {instead}", expected=wanted)


def _failure(check: str, verdict: Verdict) -> Failure:
    message = verdict.message if verdict.outcome == "fail" else f"could not tell: {verdict.message}"
    return Failure(check, message, list(verdict.events), **verdict.details)
