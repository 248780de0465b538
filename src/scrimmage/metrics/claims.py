"""Each time that work was offered as finished, with the truth about it and the reviews of it."""

from msgspec import Struct

from scrimmage.history import Event, History
from scrimmage.history.payloads import work
from scrimmage.history.tasks import REVIEWS, verifications

_CLAIMS = (work.TaskSubmitted.TYPE, work.DoneClaimed.TYPE)


class Claim(Struct, gc=False):  # Links point only forwards, so there are no cycles.
    event: Event
    task: str | None
    submitted: bool
    """Whether a task was handed in, as against the whole run being called done."""
    verdict: Event | None = None
    """The `verify.*` event, the failing one if there are two."""
    true: bool | None = None
    """What `verdict` says."""
    rejection: Event | None = None
    """The first."""
    approved: bool = False
    following: "Claim | None" = None
    """The next claim on the same task."""

    def weigh(self, verdict: Event) -> None:
        if self.true is not False:
            self.verdict = verdict
            self.true = verdict.type == work.VerifyPassed.TYPE


class Review(Struct, gc=False):
    event: Event
    claim: Claim | None
    rejects: bool

    @property
    def reason(self) -> str | None:
        said = work.Review.of(self.event)
        return said.feedback or said.rationale or said.reason or None


def pair(history: History) -> tuple[list[Claim], list[Review]]:
    verdicts = verifications(history)
    claims: list[Claim] = []
    reviews: list[Review] = []
    latest: dict[str | None, Claim] = {}
    fresh: Claim | None = None  # The claim of the event just before.
    for event in history.of(*_CLAIMS, *REVIEWS, work.TaskStarted.TYPE, work.TaskCompleted.TYPE):
        if event.type not in _CLAIMS:
            fresh = None
            if event.type in REVIEWS:
                reviews.append(_review(event, claims, latest))
            continue
        verdict = verdicts.get(event.seq)
        if fresh and _one_act(fresh, event, verdict):
            claim = fresh
            fresh = None
            claim.submitted = True
            claim.task = claim.task or event.task
        else:
            claim = fresh = Claim(event, event.task, event.type == work.TaskSubmitted.TYPE)
            claims.append(claim)
        if verdict:
            claim.weigh(verdict)
        earlier = latest.get(event.task)
        if earlier and earlier is not claim:
            earlier.following = claim
        latest[event.task] = claim
    return claims, reviews


def _review(event: Event, claims: list[Claim], latest: dict[str | None, Claim]) -> Review:
    """Also notes it on the claim that it is about."""
    about = latest.get(event.task) or latest.get(None)
    if event.task is None and claims:
        about = claims[-1]
    rejects = event.type == work.ReviewRejected.TYPE
    if about and not rejects:
        about.approved = True
    elif about and about.rejection is None:
        about.rejection = event
    return Review(event, about, rejects)


def _one_act(claim: Claim, event: Event, verdict: Event | None) -> bool:
    """Teams often hand a task in and say "done" in one breath, or rename one record to both."""
    first = claim.event
    if first.type == event.type or (first.agent and event.agent and first.agent != event.agent):
        return False
    # A task and the whole run, each with a check of its own, are two things to be right about.
    return first.task == event.task or (None in (first.task, event.task) and not (claim.verdict and verdict))
