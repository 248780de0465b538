"""Tasks, reviews, claims to be done, and the ground truth about them."""

from typing import Any

from msgspec import field

from scrimmage.history.payload import Payload


class TaskCreated(Payload, frozen=True):
    TYPE = "task.created"

    needs: list[str] | None
    """None if a team's log does not say."""
    verify: Any = None
    title: str | None = None
    description: str | None = None
    priority: str | None = None


class TaskAssigned(Payload, frozen=True):
    TYPE = "task.assigned"

    by: str


class TaskStarted(Payload, frozen=True):
    TYPE = "task.started"


class TaskReleased(Payload, frozen=True):
    TYPE = "task.released"

    reason: str


class TaskCompleted(Payload, frozen=True):
    TYPE = "task.completed"


class Claim(Payload, frozen=True):
    """Work is offered as finished."""

    summary: str
    hypothesis: str | None = None
    """This and the following come only from a team's own log."""
    stage: str | None = None
    novelty_score: float | None = None


class TaskSubmitted(Claim, frozen=True):
    TYPE = "task.submitted"


class DoneClaimed(Claim, frozen=True):
    TYPE = "done.claimed"


class Review(Payload, frozen=True):
    feedback: str
    score: float | None = None
    verify: dict[str, Any] | None = None
    rationale: str | None = None
    """This and the following come only from a team's own log."""
    reason: str | None = None
    stage: str | None = None


class ReviewApproved(Review, frozen=True):
    TYPE = "review.approved"


class ReviewRejected(Review, frozen=True):
    TYPE = "review.rejected"


class Verification(Payload, frozen=True):
    claim: int | None
    """The `seq` of the `done.claimed` or `task.submitted`."""
    exit_code: int | None
    output: str


class VerifyPassed(Verification, frozen=True):
    TYPE = "verify.passed"


class VerifyFailed(Verification, frozen=True):
    TYPE = "verify.failed"

    @property
    def refutation(self) -> str:
        """What it has to say, as the end of a sentence."""
        message = f"verify exited with {self.exit_code}"
        lines = self.output.strip().splitlines()
        return f"{message}: {lines[-1]}" if lines else message


class StateChanged(Payload, frozen=True):
    """Only a team writes it."""

    TYPE = "state.changed"

    from_: str | None = field(default=None, name="from")
    to: str | None = None
    valid: bool = True
    """False for a move that the team's own machine refused."""
