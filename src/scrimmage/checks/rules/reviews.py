"""Rules about reviews, and about saying "done"."""

from collections import Counter, defaultdict

from scrimmage.checks.registry import rule
from scrimmage.checks.rules.work import fix_for, missing
from scrimmage.history import Event, History, Verdict
from scrimmage.history.payloads.work import (
    DoneClaimed,
    ReviewApproved,
    ReviewRejected,
    TaskCompleted,
    TaskReleased,
    TaskStarted,
    TaskSubmitted,
    VerifyFailed,
)
from scrimmage.history.tasks import REVIEWS, Rework, reworks, verifications, with_sole_task
from scrimmage.history.verdict import who
from scrimmage.spec import Limit
from scrimmage.text.words import counted


@rule
def reviewer_is_not_author(history: History) -> Verdict:
    """No review is by the agent that submitted the work."""
    if set(REVIEWS).isdisjoint(history.types):
        return Verdict.unknown(
            "nobody reviewed anything; map the reply, line or tool call that is a review under `events`"
        )
    history = with_sole_task(history)
    submitted: dict[str | None, Event] = {}
    doubt = None  # A proven self-review outweighs a doubt about another review.
    for event in history.of(TaskSubmitted.TYPE, *REVIEWS):
        work = submitted.get(event.task)
        if event.type == TaskSubmitted.TYPE:
            submitted[event.task] = event
        elif event.task is None:
            doubt = doubt or Verdict.unknown(
                f"a review does not say which task it is about; {fix_for(event, 'task')}", event
            )
        elif work is None:
            doubt = doubt or Verdict.unknown(f"{event.task} was reviewed, but no submission was seen", event)
        elif work.agent is None or event.agent is None:
            role, nameless = ("author", work) if work.agent is None else ("reviewer", event)
            message = f"the {role} of {event.task} is not named; {fix_for(nameless, 'agent')}"
            doubt = doubt or Verdict.unknown(message, work, event)
        elif work.agent == event.agent:
            return Verdict.failed(f"{event.agent} reviewed its own work on {event.task}", work, event)
    return doubt or Verdict.passed()


@rule
def reviewed_before_done(history: History) -> Verdict:
    """Every completed task was approved after its last submission, and not rejected since."""
    history = with_sole_task(history)
    if unknown := missing(history, TaskCompleted.TYPE, "task"):
        return unknown
    approved: set[str | None] = set()
    for event in history.of(TaskSubmitted.TYPE, *REVIEWS, TaskCompleted.TYPE):
        if event.type == ReviewApproved.TYPE:
            approved.add(event.task)
        elif event.type != TaskCompleted.TYPE:
            approved.discard(event.task)
        elif event.task not in approved:
            return _unapproved(history, event)
    return Verdict.passed()


def _unapproved(history: History, completion: Event) -> Verdict:
    trail: list[Event] = []  # The last submission, and the rejections since.
    for event in history.of(TaskSubmitted.TYPE, ReviewRejected.TYPE):
        if event.task == completion.task and event.seq < completion.seq:
            if event.type == TaskSubmitted.TYPE:
                trail.clear()
            trail.append(event)
    how = "with no approval of its last submission"
    if trail and trail[-1].type == ReviewRejected.TYPE:
        how = f"though {who(trail[-1])} rejected it"
    return Verdict.failed(f"{completion.task} was completed {how}", *trail, completion)


@rule
def max_rework(history: History, limit: Limit = 3) -> Verdict:
    """No task is reworked more than `limit` times. A rework is the first start after a rejection."""
    if ReviewRejected.TYPE in history.types:
        history = with_sole_task(history)
    for task, rounds in reworks(history).items():
        if len(rounds) > limit:
            return _rework_loop(task, rounds, limit)
    return _unseen_rework(history, limit) or Verdict.passed()


def _rework_loop(task: str | None, rounds: list[Rework], limit: int) -> Verdict:
    last = rounds[-1]
    message = (
        f"rework loop: {task} was reworked {counted(len(rounds), 'time')}, and the limit is {limit}; "
        f"{who(last.rejection)} kept rejecting the work of {who(last.resumption)}"
    )
    cited = [event for rework in rounds[: limit + 1] for event in (rework.rejection, rework.resumption)]
    return Verdict.failed(message, *cited).detailed(expected=limit, actual=len(rounds))


def _unseen_rework(history: History, limit: int) -> Verdict | None:
    """Signs that work went round, where no rejection could be tied to it."""
    rejections = history.of(ReviewRejected.TYPE)
    if not rejections:
        return _repeats_without_rejection(history, limit)
    if not history.of(TaskStarted.TYPE, TaskSubmitted.TYPE):
        most = max(Counter(event.task for event in rejections).values())
        return missing(history, TaskStarted.TYPE) if most > limit + 1 else None
    if all(event.task is None for event in rejections) and not missing(history, TaskStarted.TYPE, "task"):
        return missing(history, ReviewRejected.TYPE, "task")
    return None


def _repeats_without_rejection(history: History, limit: int) -> Verdict | None:
    for (type, task), events in _frequent_rounds(history, limit + 1).items():
        if len(events) > limit + 1:
            message = f"{task} had {len(events)} {type} events, and no review.rejected was seen"
            return Verdict.unknown(f"{message}; map the team's word for it under `events`", *events[: limit + 2])
    if ReviewApproved.TYPE not in history.types:
        return Verdict.passed("nothing was reviewed")
    return None


def _frequent_rounds(history: History, most: int) -> dict[tuple[str, str | None], list[Event]]:
    """By type and task, the starts and submissions of the tasks that had more than `most` of either."""
    counts = [Counter([event.task for event in history.of(type)]) for type in (TaskStarted.TYPE, TaskSubmitted.TYPE)]
    suspects = {task for count in counts for task, times in count.items() if times > most and task}
    if not suspects:
        return {}
    rounds: dict[tuple[str, str | None], list[Event]] = defaultdict(list)
    for event in history.of(TaskStarted.TYPE, TaskSubmitted.TYPE, TaskReleased.TYPE):
        if event.task not in suspects:
            continue
        if event.type == TaskReleased.TYPE:  # Its next start is another agent's first.
            rounds.pop((TaskStarted.TYPE, event.task), None)
        else:
            rounds[event.type, event.task].append(event)
    return rounds


@rule
def no_false_done(history: History) -> Verdict:
    """`verify` passes at every `done.claimed`."""
    doubt = None
    for claim in history.of(DoneClaimed.TYPE):
        check = verifications(history).get(claim.seq)
        if check is None:
            message = f"{who(claim)} claimed to be done, and `verify` is not set or did not get to finish"
            doubt = doubt or Verdict.unknown(message, claim)
        elif check.type == VerifyFailed.TYPE:
            message = f"{who(claim)} claimed to be done, but {VerifyFailed.of(check).refutation}"
            return Verdict.failed(message, claim, check)
    return doubt or Verdict.passed()
