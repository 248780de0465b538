"""Judges a run by its private values, and tells the result without them."""

from collections.abc import Callable

from msgspec.structs import replace

from scrimmage.history import Failure, History, Log, Result
from scrimmage.history.restored import UNTOLD, RestoredHistory


def conclude_discreetly(log: Log, conclude: Callable[[History], Result]) -> Result:
    """The verdicts are those of the restored history, and the words those of the stored one.

    Checks cut and quote text in many ways, so only words that never held a secret are sure to hold no part of one.
    """
    history = History.load(log.folder.path)
    stored = conclude(history)
    if not log.hid_private:
        return stored
    true = conclude(RestoredHistory(history, log.secrets))
    warnings = stored.warnings
    if len(warnings) > len(true.warnings):  # Some come only of the marks.
        true_warnings = log.secrets.redacted(true.warnings)
        warnings = [warning for warning in warnings if warning in true_warnings]
    metrics = dict(true.metrics or {})
    metrics |= {name: value for name, value in (stored.metrics or {}).items() if isinstance(value, list | dict)}
    told = [*stored.failures, *stored.caught]
    return replace(
        stored,
        status=true.status,
        checks=true.checks,
        failures=_retold(true.failures, told),
        caught=_retold(true.caught, told),
        warnings=warnings,
        metrics=log.secrets.redacted(metrics),
    )


def _retold(failures: list[Failure], told: list[Failure]) -> list[Failure]:
    retold = []
    for check, failure in {failure.check: failure for failure in failures}.items():
        same = [other for other in told if other.check == check]
        retold += same or [Failure(check, UNTOLD, failure.events, failure.failure_type)]
    return retold
