"""A team that gives up under a fault, and says so with its exit code, or as a server with an error."""

from collections.abc import Sequence

from scrimmage.checks.expected import EXPECTATIONS
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.run import ObservedFailure, ProcessExited
from scrimmage.history.payloads.stack import StepFinished
from scrimmage.history.payloads.user import user_left

EXCUSED = {
    *EXPECTATIONS,
    *("eventually", "messages_delivered", "prompts_unchanged", "reaches", "sequence", "steps", "tasks_completed"),
}
"""The checks that ask for finished work. To give up is no excuse for breaking any other."""
ACCEPTED = "the team gave up under a fault, as may_fail_loudly allows, so its work was not judged in such a run"
NO_ANSWER = "no answer"
"""In place of a status."""

Verdicts = list[tuple[str, Verdict]]


def exit_code_of(history: History) -> int | None:
    """Of the team's command, if it ended by itself. One that its user left at a prompt has ended well."""
    if user_left(history):
        return 0
    exits = [exited for exited in ProcessExited.all(history) if exited.name == "main" and not exited.stopped]
    return exits[-1].exit_code if exits else None


def answered_with_an_error(history: History) -> bool:
    """Whether a step called the team's server, and failed on an error's status or on a dropped connection."""
    if not any(step.do == "http" and not step.ok for step in StepFinished.all(history)):
        return False
    statuses = [failure.actual for failure in ObservedFailure.all(history) if failure.check == "steps"]
    return any(status == NO_ANSWER or (isinstance(status, int) and status >= 400) for status in statuses)


def failed_loudly(history: History, verdicts: Sequence[tuple[str, Verdict]]) -> bool:
    """An exit code that the test expects is no failure."""
    unexpected = any(name == "exit_code" and verdict.outcome == "fail" for name, verdict in verdicts)
    gave_up = (unexpected and bool(exit_code_of(history))) or answered_with_an_error(history)
    return gave_up and history.latest(FaultInjected.TYPE) is not None


def without_unfinished_work(verdicts: Verdicts) -> Verdicts:
    """A rule that could not tell has most likely seen too little of the work."""
    return [(name, verdict) for name, verdict in verdicts if name not in EXCUSED and verdict.outcome != "unknown"]
