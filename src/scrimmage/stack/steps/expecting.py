"""The step `expect`."""

from collections.abc import Callable
from operator import itemgetter

from scrimmage.checks.expected import Expected, judge_with
from scrimmage.history import Event, History, Log, Verdict
from scrimmage.history.restored import UNTOLD, RestoredHistory
from scrimmage.history.retelling import retold
from scrimmage.sandbox.clock import Clock
from scrimmage.stack.observation import Observer
from scrimmage.stack.steps.failure import StepFailed

_TEXT_CHECKS = ("stdout", "stderr", "logs", "state.files")
"""Events are left out: what a pattern has not met so far may be yet to come."""

Verdicts = list[tuple[str, Verdict]]


async def expect(
    expected: Expected, workspace: str | None, observer: Observer, log: Log, clock: Clock, drain: Callable[[], None]
) -> None:
    """Raises `StepFailed` unless it holds now."""
    drain()
    observations = []
    if expected.state:
        observations = await observer.look(expected.state, workspace)
    events = [Event(0, 0, seen.TYPE, data=seen.to_data()) for seen in observations]
    real, told = _judge(expected, events, log, clock.scale)
    failures = retold(_failing(real), _failing(told), itemgetter(0), lambda found: (found[0], Verdict.failed(UNTOLD)))
    if failures:
        _, verdict = failures[0]
        raise StepFailed(verdict.message, *filter(None, verdict.events), **verdict.details)
    for check, verdict in told:
        if check in _TEXT_CHECKS and verdict.outcome == "pass" and verdict.message:
            log.unmet(f"{check}: {verdict.message}")
    for observation in observations:
        observer.record(observation, source="steps")


def _judge(expected: Expected, events: list[Event], log: Log, time_scale: float) -> tuple[Verdicts, Verdicts]:
    """The verdicts on the real values, and those on the redacted ones."""
    stored = History([])
    if _needs_history(expected):
        stored = History.load(log.folder.path)
    restored = RestoredHistory(stored, log.secrets) if log.hid_private else stored
    real = list(judge_with(restored, expected, events, time_scale))
    if not log.secrets:
        return real, real
    redacted = [log.secrets.redacted(event) for event in events]
    return real, list(judge_with(stored, expected, redacted, time_scale))


def _needs_history(expected: Expected) -> bool:
    """Reading the history back takes time in a long run, so a look at the state alone does without."""
    return expected != Expected(state=expected.state) or bool(expected.state and expected.state.agents)


def _failing(verdicts: Verdicts) -> Verdicts:
    return [(check, verdict) for check, verdict in verdicts if verdict.outcome != "pass"]
