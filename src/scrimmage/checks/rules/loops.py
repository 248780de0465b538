"""Agents that go round in circles."""

from scrimmage.checks.registry import rule
from scrimmage.history import History, Verdict
from scrimmage.spec import Count


@rule
def no_loops(history: History, limit: Count = 3, except_: list[str] | None = None) -> Verdict:
    """No agent repeats one tool call, hand-off or choice of speaker more than `limit` times running.

    `except` names tools that are meant to be polled.
    """
    from scrimmage.checks.loops.repeats import judge_loops  # Every run imports every rule, and few ask for this one.

    return judge_loops(history, limit, except_ or [])
