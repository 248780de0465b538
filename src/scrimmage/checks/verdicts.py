"""Every check of a run, judged."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from scrimmage.checks.expected import Expected, judge_expected
from scrimmage.checks.registry import Rule, always_on
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.run import ObservedFailure

RECORDED_CHECKS = (
    "agents",
    "cassette",
    "max_requests",
    "outside",
    "script",
    "services",
    "setup",
    "stalled",
    "steps",
    "streams",
    "timeout",
)
"""The checks that fail while a run goes on, through `Log.fail`."""
_CAUSE = "provider_accepts"
"""It is told before the crash and the missing output that tend to follow from it."""

Check = Callable[[History], Verdict | None]


def judge(history: History, rules: Sequence[Rule], expected: Expected, folder: Path) -> Iterator[tuple[str, Verdict]]:
    """Each check's name and verdict. A name may come more than once. `folder` holds the user's Python rules."""
    for event, failure in ObservedFailure.each(history):
        yield failure.check, Verdict("fail", failure.message, (*failure.events, event.seq), failure.details)
    checks = list(_checks(rules, folder))
    yield from _applied([(name, check) for name, check in checks if name == _CAUSE], history)
    yield from judge_expected(history, expected)
    yield from _applied([(name, check) for name, check in checks if name != _CAUSE], history)


def _applied(checks: list[tuple[str, Check]], history: History) -> Iterator[tuple[str, Verdict]]:
    for name, check in checks:
        try:
            verdict = check(history)
        except (Exception, SystemExit) as error:
            verdict = Verdict.unknown(f"the rule crashed: {_describe(error)}").detailed(actual=_stack_trace(error))
        if verdict is not None:
            yield name, verdict


def _checks(rules: Sequence[Rule], folder: Path) -> Iterator[tuple[str, Check]]:
    for rule in rules:
        if rule.name == "python":
            yield rule.check, partial(_users_rule, rule.settings.function, folder)
        else:
            yield rule.check, rule.apply
    listed = {rule.name for rule in rules}
    for name, function in always_on().items():
        if name not in listed:
            yield name, function


def _users_rule(name: str, folder: Path, history: History) -> Verdict:
    from scrimmage.spec.python import load_function

    verdict = load_function(name, folder)(history)
    if isinstance(verdict, Verdict):
        return verdict
    return Verdict.unknown(f"{name} returned {verdict!r}; return Verdict.passed(), .failed(...) or .unknown(...)")


def _describe(error: BaseException) -> str:
    from traceback import extract_tb

    place = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}:{place.lineno})"


def _stack_trace(error: BaseException) -> str:
    from traceback import format_exception

    return "".join(format_exception(error))
