"""False stops, and how well the reviewer catches them."""

from collections import Counter
from typing import TypedDict

from scrimmage.metrics.claims import Claim, Review
from scrimmage.metrics.values import Amount, Count, Rate, mean, ms, names, number, quantile, rate, text


class FalseStop(TypedDict):
    claim: int
    at_ms: Count
    agent: str | None
    task: str | None
    stage: str
    detected_by: str
    recovery_time_ms: Count | None


class FalseStops(TypedDict):
    claims: Count
    verified_claims: Count
    standing_claims: Count
    false_stop_count: Count | None
    false_stop_rate: Rate | None
    false_stops_detected: Count | None
    false_stop_detection_rate: Rate | None
    uncaught_false_stops: Count | None
    uncaught_false_stop_rate: Rate | None
    false_stop_recovery_time_ms: Amount | None
    false_stops_by_stage: dict[str, Count]
    false_stops: list[FalseStop]


class ReviewDetail(TypedDict):
    review: int
    claim: int | None
    at_ms: Count
    reviewer: str | None
    rejected: bool
    claim_true: bool | None
    score: float | None
    latency_ms: Count | None
    exhaustion_mode: str | None
    reason: str | None
    required_artifacts: list[str]


class Reviewer(TypedDict):
    reviewer_invocations: Count
    reviewer_rejections: Count
    reviewer_acceptances: Count
    reviewer_rejection_rate: Rate | None
    reviewer_correct_rejections: Count | None
    reviewer_incorrect_rejections: Count | None
    reviewer_correct_acceptances: Count | None
    reviewer_incorrect_acceptances: Count | None
    reviewer_precision: Rate | None
    reviewer_recall: Rate | None
    reviewer_f1: Rate | None
    reviewer_latency_ms: Amount | None
    reviewer_latency_p50_ms: Amount | None
    reviewer_latency_p95_ms: Amount | None
    exhaustion_modes: dict[str, Count]
    reviews: list[ReviewDetail]


def false_stops(claims: list[Claim], limit: int | None) -> FalseStops:
    verified = sum(claim.verdict is not None for claim in claims)
    false = [claim for claim in claims if claim.true is False]
    caught = sum(claim.rejection is not None for claim in false)
    standing = sum(claim.verdict is not None and claim.rejection is None for claim in claims)
    return {
        "claims": len(claims),
        "verified_claims": verified,
        "standing_claims": standing,
        "false_stop_count": len(false) if verified else None,
        "false_stop_rate": rate(len(false), verified),
        "false_stops_detected": caught if verified else None,
        "false_stop_detection_rate": rate(caught, len(false)),
        "uncaught_false_stops": len(false) - caught if verified else None,
        # Out of the claims that stood, which is the rate that whoever relies on the team meets.
        "uncaught_false_stop_rate": rate(len(false) - caught, standing),
        "false_stop_recovery_time_ms": mean([time for claim in false if (time := _recovery(claim)) is not None]),
        "false_stops_by_stage": dict(Counter(map(_stage, false))),
        "false_stops": [
            {
                "claim": claim.event.seq,
                "at_ms": ms(0, claim.event.t),
                "agent": claim.event.agent,
                "task": claim.task,
                "stage": _stage(claim),
                "detected_by": "reviewer" if claim.rejection else "verify",
                "recovery_time_ms": _recovery(claim),
            }
            for claim in false[:limit]
        ],
    }


def reviewer(claims: list[Claim], reviews: list[Review], limit: int | None) -> Reviewer:
    outcomes = Counter((review.rejects, review.claim.true) for review in reviews if review.claim)
    right, wrong = outcomes[True, False], outcomes[True, True]
    known = right + wrong + outcomes[False, True] + outcomes[False, False] > 0
    # Recall counts claims, so that two reviewers who reject the same work catch it once.
    caught = [claim.rejection is not None for claim in claims if claim.true is False]
    precision, recall = rate(right, right + wrong), mean(caught) if known else None
    rejections = [review for review in reviews if review.rejects]
    latencies = sorted(ms(review.claim.event.t, review.event.t) for review in reviews if review.claim)
    return {
        "reviewer_invocations": len(reviews),
        "reviewer_rejections": len(rejections),
        "reviewer_acceptances": len(reviews) - len(rejections),
        "reviewer_rejection_rate": rate(len(rejections), len(reviews)),
        "reviewer_correct_rejections": right if known else None,
        "reviewer_incorrect_rejections": wrong if known else None,
        "reviewer_correct_acceptances": outcomes[False, True] if known else None,
        "reviewer_incorrect_acceptances": outcomes[False, False] if known else None,
        "reviewer_precision": precision,
        "reviewer_recall": recall,
        "reviewer_f1": f1(precision, recall),
        "reviewer_latency_ms": mean(latencies),
        "reviewer_latency_p50_ms": quantile(latencies, 0.5) if latencies else None,
        "reviewer_latency_p95_ms": quantile(latencies, 0.95) if latencies else None,
        "exhaustion_modes": dict(Counter(review.exhaustion_mode or "unspecified" for review in rejections)),
        "reviews": [_detail(review) for review in reviews[:limit]],
    }


def f1(precision: float | None, recall: float | None) -> float | None:
    """Zero if either is, so that a reviewer who never rejects bad work does not escape with no figure."""
    if precision == 0 or recall == 0:
        return 0.0
    return None if precision is None or recall is None else 2 * precision * recall / (precision + recall)


def _stage(claim: Claim) -> str:
    return text(claim.rejection, "stage") or text(claim.event, "stage") or "unclassified"


def _recovery(claim: Claim) -> int | None:
    return ms(claim.rejection.t, claim.following.event.t) if claim.rejection and claim.following else None


def _detail(review: Review) -> ReviewDetail:
    event, claim, reason = review.event, review.claim, review.reason
    return {
        "review": event.seq,
        "claim": claim.event.seq if claim else None,
        "at_ms": ms(0, event.t),
        "reviewer": event.agent,
        "rejected": review.rejects,
        "claim_true": claim.true if claim else None,
        "score": number(event.data.get("score")),
        "latency_ms": ms(claim.event.t, event.t) if claim else None,
        "exhaustion_mode": review.exhaustion_mode,
        "reason": reason and reason[:500],
        "required_artifacts": names(event.data.get("required_artifacts")),
    }
