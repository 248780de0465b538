"""Judges a run by its private values, and tells the result without them."""

from collections.abc import Callable

from msgspec.structs import replace

from scrimmage.history import Failure, History, Log, Result
from scrimmage.history.evidence import Gap
from scrimmage.history.restored import UNTOLD, RestoredHistory


def conclude_discreetly(log: Log, conclude: Callable[[History], Result]) -> Result:
    history = History.load(log.folder.path)
    result = conclude(history)
    if log.hid_private:
        result = _with_verdicts_of(conclude(RestoredHistory(history, log.secrets)), result)
    # A message may also quote the scenario, and that may spell a secret out.
    redacted = log.secrets.redacted
    return replace(
        result,
        failures=list(map(redacted, result.failures)),
        caught=list(map(redacted, result.caught)),
        warnings=redacted(result.warnings),
        evidence=redacted(result.evidence),
        metrics=redacted(result.metrics),
    )


def _with_verdicts_of(real: Result, stored: Result) -> Result:
    """The verdicts of the restored history, in the words of the stored one.

    Checks cut and quote text in many ways, so only words that never held a secret are sure to hold no part of one.
    """
    told = [*stored.failures, *stored.caught]
    gaps = _retold_gaps(real.evidence.gaps, stored.evidence.gaps)
    only_of_marks = {gap.message for gap in stored.evidence.gaps if gap not in gaps}
    tables = {name: value for name, value in (stored.metrics or {}).items() if isinstance(value, list | dict)}
    return replace(
        real,
        failures=_retold(real.failures, told),
        caught=_retold(real.caught, told),
        warnings=[warning for warning in stored.warnings if warning not in only_of_marks],
        evidence=replace(real.evidence, gaps=gaps),
        metrics=(real.metrics or {}) | tables,
    )


def _retold(failures: list[Failure], told: list[Failure]) -> list[Failure]:
    retold = []
    for check, failure in {failure.check: failure for failure in failures}.items():
        same = [other for other in told if other.check == check]
        retold += same or [Failure(check, UNTOLD, failure.events, failure.failure_type)]
    return retold


def _retold_gaps(gaps: list[Gap], told: list[Gap]) -> list[Gap]:
    retold = []
    for key in dict.fromkeys(gap.key for gap in gaps):
        same = [other for other in told if other.key == key]
        kind = key.partition(":")[0]
        retold += same or [Gap(key, f"{kind}: it nearly matches text that is redacted in the stored run")]
    return retold
