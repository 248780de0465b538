"""Judges a run by its private values, and tells the result without them."""

from collections.abc import Callable
from operator import attrgetter

from msgspec.structs import replace

from scrimmage.history import Failure, History, Log, Result
from scrimmage.history.evidence import Gap
from scrimmage.history.restored import UNTOLD, RestoredHistory
from scrimmage.history.retelling import retold


def redacted_result(log: Log, conclude: Callable[[History], Result]) -> Result:
    history = History.load(log.folder.path)
    result = conclude(history)
    if log.hid_private:
        result = _in_the_words_of(result, real=conclude(RestoredHistory(history, log.secrets)))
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


def _in_the_words_of(stored: Result, real: Result) -> Result:
    told = [*stored.failures, *stored.caught]
    gaps = retold(real.evidence.gaps, stored.evidence.gaps, attrgetter("key"), _untold_gap)
    only_of_marks = {gap.message for gap in stored.evidence.gaps if gap not in gaps}
    tables = {name: value for name, value in (stored.metrics or {}).items() if isinstance(value, list | dict)}
    return replace(
        real,
        failures=retold(real.failures, told, attrgetter("check"), _untold_failure),
        caught=retold(real.caught, told, attrgetter("check"), _untold_failure),
        warnings=[warning for warning in stored.warnings if warning not in only_of_marks],
        evidence=replace(real.evidence, gaps=gaps),
        metrics=(real.metrics or {}) | tables,
    )


def _untold_failure(failure: Failure) -> Failure:
    return Failure(failure.check, UNTOLD, failure.events, failure.failure_type)


def _untold_gap(gap: Gap) -> Gap:
    kind = gap.key.partition(":")[0]
    return Gap(gap.key, f"{kind}: it nearly matches text that is redacted in the stored run")
