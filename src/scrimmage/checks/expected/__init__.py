"""A scenario's `expected`, and its verdicts."""

from collections.abc import Iterator, Sequence

from scrimmage.checks.expected.output import judge_exit_code, judge_output
from scrimmage.checks.expected.shapes import Expected
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.run import RunFinished
from scrimmage.history.views import run_info

__all__ = ["EXPECTATIONS", "Expected", "judge_expected", "judge_with"]

EXPECTATIONS = (
    "exit_code",
    "stdout",
    "stderr",
    "logs",
    "state.files",
    "state.database",
    "state.processes",
    "state.agents",
    "metrics",
    "events",
    "verification",
)
"""The names under which expectations are reported."""


def judge_expected(history: History, expected: Expected) -> Iterator[tuple[str, Verdict]]:
    finished = RunFinished.latest(history)
    if finished and finished.reason in ("failed", "timeout"):
        return  # The run has failed already, and all that it never got to do would bury the cause.
    observations: list[Event] = []
    if expected.state:
        from scrimmage.checks.expected.state import final_observations

        observations = final_observations(history)
    yield from judge_with(history, expected, observations, run_info(history).time_scale or 1)


def judge_with(
    history: History, expected: Expected, observations: Sequence[Event], time_scale: float
) -> Iterator[tuple[str, Verdict]]:
    """`observations` are the look at files, databases and processes by which `state` is judged."""
    if isinstance(expected.exit_code, int):
        yield "exit_code", judge_exit_code(history, expected.exit_code)
    for stream, matcher in (("stdout", expected.stdout), ("stderr", expected.stderr)):
        if matcher is not None:
            yield stream, judge_output(history, "main", [stream], matcher)
    for name, matcher in expected.logs.items():
        yield "logs", judge_output(history, name, ["stdout", "stderr"], matcher)
    # Most tests use few of these kinds, and every command would pay for importing them all.
    if expected.state:
        from scrimmage.checks.expected.state import judge_state

        yield from judge_state(history, expected.state, observations, time_scale)
    if expected.state and expected.state.agents:
        from scrimmage.checks.expected.team import judge_agents

        yield from (("state.agents", verdict) for verdict in judge_agents(history, expected.state.agents))
    if expected.metrics:
        from scrimmage.checks.expected.usage import judge_usage

        yield from (("metrics", verdict) for verdict in judge_usage(history, expected.metrics))
    if expected.events:
        from scrimmage.checks.expected.events import judge_events

        yield from (("events", verdict) for verdict in judge_events(history, expected.events))
    if expected.verification:
        from scrimmage.checks.expected.team import judge_verification

        yield "verification", judge_verification(history, expected.verification)
