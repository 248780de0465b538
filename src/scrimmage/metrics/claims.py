"""Each time that work was offered as finished, with the truth about it and the reviews of it."""

from msgspec import Struct

from scrimmage.history import Event, History
from scrimmage.metrics.values import text

_CLAIMS = ("task.submitted", "done.claimed")
_REVIEWS = ("review.approved", "review.rejected")


class Claim(Struct, gc=False):  # Links point only forwards, so there are no cycles.
    event: Event
    task: str | None
    submitted: bool
    """Whether a task was handed in, as against the whole run being called done."""
    verdict: Event | None = None
    """The `verify.*` event, the failing one if there are two."""
    rejection: Event | None = None
    """The first."""
    approved: bool = False
    following: "Claim | None" = None
    """The next claim on the same task."""

    @property
    def true(self) -> bool | None:
        return None if self.verdict is None else self.verdict.type == "verify.passed"


class Review(Struct, gc=False):
    event: Event
    claim: Claim | None
    rejects: bool

    @property
    def exhaustion_mode(self) -> str | None:
        return exhaustion_mode(self.event)

    @property
    def reason(self) -> str | None:
        return text(self.event, "feedback", "rationale", "reason")


def exhaustion_mode(event: Event) -> str | None:
    mode = text(event, "exhaustion_mode")
    return None if mode is None or mode.lower() == "none" else mode


def pair(history: History) -> tuple[list[Claim], list[Review]]:
    verdicts = {event.data.get("claim"): event for event in history.of("verify.passed", "verify.failed")}
    claims: list[Claim] = []
    reviews: list[Review] = []
    latest: dict[str | None, Claim] = {}
    fresh: Claim | None = None  # The claim of the event just before.
    for event in history.of(*_CLAIMS, *_REVIEWS, "task.started", "task.completed"):
        if event.type in _CLAIMS:
            verdict = verdicts.get(event.seq)
            if fresh and _one_act(fresh, event, verdict):
                claim, fresh = fresh, None
                claim.submitted, claim.task = True, claim.task or event.task
                claim.verdict = verdict if verdict and claim.true is not False else claim.verdict
            else:
                claim = fresh = Claim(event, event.task, event.type == "task.submitted", verdict)
                claims.append(claim)
            if (earlier := latest.get(event.task)) and earlier is not claim:
                earlier.following = claim
            latest[event.task] = claim
            continue
        fresh = None
        if event.type in _REVIEWS:
            about = claims[-1] if claims and event.task is None else latest.get(event.task) or latest.get(None)
            reviews.append(Review(event, about, event.type == "review.rejected"))
            if about and event.type == "review.approved":
                about.approved = True
            elif about and about.rejection is None:
                about.rejection = event
    return claims, reviews


def _one_act(claim: Claim, event: Event, verdict: Event | None) -> bool:
    """Teams often hand a task in and say "done" in one breath, or rename one record to both."""
    first = claim.event
    if first.type == event.type or (first.agent and event.agent and first.agent != event.agent):
        return False
    # A task and the whole run, each with a check of its own, are two things to be right about.
    return first.task == event.task or (None in (first.task, event.task) and not (claim.verdict and verdict))
