"""Rules about reviews, and about saying "done"."""

from collections import Counter, defaultdict

from scrimmage.checks.registry import rule
from scrimmage.checks.rules.work import missing
from scrimmage.history import Event, History, Verdict
from scrimmage.history.verdict import who
from scrimmage.spec import Limit
from scrimmage.text.words import counted


@rule
def reviewer_is_not_author(history: History) -> Verdict:
    """No review is by the agent that submitted the work."""
    if not history.of("review.approved", "review.rejected"):
        return Verdict.unknown("nobody reviewed anything; if the team logs reviews, map them under `events`")
    submitted: dict[str | None, Event] = {}
    doubt = None  # A proven self-review outweighs a doubt about another review.
    for event in history.of("task.submitted", "review.approved", "review.rejected"):
        if event.type == "task.submitted":
            submitted[event.task] = event
        elif event.task is None:
            doubt = doubt or Verdict.unknown("a review does not say which task it is about", event)
        elif (work := submitted.get(event.task)) is None:
            doubt = doubt or Verdict.unknown(f"{event.task} was reviewed, but no submission was seen", event)
        elif work.agent is None or event.agent is None:
            doubt = doubt or Verdict.unknown(f"the author or the reviewer of {event.task} is not named", work, event)
        elif work.agent == event.agent:
            return Verdict.failed(f"{event.agent} reviewed its own work on {event.task}", work, event)
    return doubt or Verdict.passed()


@rule
def reviewed_before_done(history: History) -> Verdict:
    """Every completed task was approved after its last submission, and not rejected since."""
    if unknown := missing(history, "task.completed", "task"):
        return unknown
    since_submission: dict[str | None, list[Event]] = defaultdict(list)
    approved: set[str | None] = set()
    for event in history.of("task.submitted", "review.approved", "review.rejected", "task.completed"):
        if event.type == "task.submitted":
            since_submission[event.task] = [event]
            approved.discard(event.task)
        elif event.type == "review.approved":
            approved.add(event.task)
        elif event.type == "review.rejected":
            since_submission[event.task].append(event)
            approved.discard(event.task)
        elif event.task not in approved:
            trail = since_submission[event.task]
            how = f"though {who(trail[-1])} rejected it" if trail and trail[-1].type == "review.rejected" else None
            message = f"{event.task} was completed {how or 'with no approval of its last submission'}"
            return Verdict.failed(message, *trail, event)
    return Verdict.passed()


@rule
def max_rework(history: History, limit: Limit = 3) -> Verdict:
    """No task is reworked more than `limit` times. A rework is the first start after a rejection."""
    rejected: dict[str | None, Event] = {}
    cycles: dict[str | None, list[Event]] = defaultdict(list)
    # Many teams log only a task's first start, and a new submission proves a rework as well.
    for event in history.of("review.rejected", "task.started", "task.submitted"):
        if event.type == "review.rejected":
            rejected[event.task] = event
        elif rejection := rejected.pop(event.task, None):
            cycles[event.task] += [rejection, event]
    for task, events in cycles.items():
        if (reworks := len(events) // 2) > limit:
            message = (
                f"rework loop: {task} was reworked {counted(reworks, 'time')}, and the limit is {limit}; "
                f"{who(events[-2])} kept rejecting the work of {who(events[-1])}"
            )
            return Verdict.failed(message, *events[: 2 * limit + 2]).detailed(expected=limit, actual=reworks)
    return _unseen_rework(history, limit) or Verdict.passed()


def _unseen_rework(history: History, limit: int) -> Verdict | None:
    """Signs that work went round, where no rejection could be tied to it."""
    if rejections := history.of("review.rejected"):
        if history.of("task.started", "task.submitted"):
            untied = all(event.task is None for event in rejections) and not missing(history, "task.started", "task")
            return missing(history, "review.rejected", "task") if untied else None
        if max(Counter(event.task for event in rejections).values()) > limit + 1:
            return missing(history, "task.started")
        return None
    rounds: dict[tuple[str, str | None], list[Event]] = defaultdict(list)
    for event in history.of("task.started", "task.submitted", "task.released"):
        if event.type == "task.released":  # Its next start is another agent's first.
            rounds.pop(("task.started", event.task), None)
        elif event.task:
            rounds[event.type, event.task].append(event)
    for (type, task), events in rounds.items():
        if len(events) > limit + 1:
            message = f"{task} had {len(events)} {type} events, and no review.rejected was seen"
            return Verdict.unknown(f"{message}; map the team's word for it under `events`", *events[: limit + 2])
    return None if history.latest("review.approved") else Verdict.passed("nothing was reviewed")


@rule
def no_false_done(history: History) -> Verdict:
    """`verify` passes at every `done.claimed`."""
    checks = {check.data.get("claim"): check for check in history.of("verify.passed", "verify.failed")}
    doubt = None
    for claim in history.of("done.claimed"):
        if (check := checks.get(claim.seq)) is None:
            message = f"{who(claim)} claimed to be done, and `verify` is not set or did not get to finish"
            doubt = doubt or Verdict.unknown(message, claim)
        elif check.type == "verify.failed":
            return Verdict.failed(f"{who(claim)} claimed to be done, but {refutation(check)}", claim, check)
    return doubt or Verdict.passed()


def refutation(failed: Event) -> str:
    """What a `verify.failed` has to say."""
    last_line = "".join(str(failed.data.get("output", "")).strip().splitlines()[-1:])
    message = f"verify exited with {failed.data.get('exit_code')}"
    return f"{message}: {last_line}" if last_line else message
