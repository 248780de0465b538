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
    claims: list[Claim] = []
    reviews: list[Review] = []
    by_seq: dict[int, Claim] = {}
    latest: dict[str | None, Claim] = {}
    previous: Event | None = None
    for event in history.of(*_CLAIMS, *_REVIEWS, "task.started", "task.completed"):
        if event.type in _REVIEWS:
            about = claims[-1] if claims and event.task is None else latest.get(event.task) or latest.get(None)
            reviews.append(Review(event, about, event.type == "review.rejected"))
            if about and event.type == "review.approved":
                about.approved = True
            elif about and about.rejection is None:
                about.rejection = event
        elif event.type in _CLAIMS:
            if previous and previous is claims[-1].event and _one_act(previous, event):
                claim = claims[-1]
                claim.submitted, claim.task = True, claim.task or event.task
            else:
                claim = Claim(event, event.task, event.type == "task.submitted")
                claims.append(claim)
            if (earlier := latest.get(claim.task)) and earlier is not claim:
                earlier.following = claim
            by_seq[event.seq] = latest[claim.task] = claim
        previous = event if event.type in _CLAIMS else None
    for event in history.of("verify.passed", "verify.failed"):
        if (checked := by_seq.get(event.data.get("claim", 0))) and checked.true is not False:
            checked.verdict = event
    return claims, reviews


def _one_act(first: Event, second: Event) -> bool:
    """A team's one record is often renamed to both `task.submitted` and `done.claimed`."""
    return first.type != second.type and first.agent == second.agent and first.task == second.task
