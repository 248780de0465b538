"""False stops, and how well the reviewer catches them."""

from collections import Counter
from typing import TypedDict

from scrimmage.history.lenient import number
from scrimmage.history.payloads import work
from scrimmage.metrics.claims import Claim, Review
from scrimmage.metrics.values import Amount, Count, Rate, case_folded, mean, ms, quantile, rate

_LONGEST_REASON = 500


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


class ReviewFacts(TypedDict):
    review: int
    claim: int | None
    at_ms: Count
    reviewer: str | None
    rejected: bool
    claim_true: bool | None
    score: float | None
    latency_ms: Count | None
    reason: str | None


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


def false_stops(claims: list[Claim], limit: int | None) -> FalseStops:
    verified = [claim for claim in claims if claim.verdict]
    false = [claim for claim in verified if not claim.true]
    caught = sum(claim.rejection is not None for claim in false)
    standing = sum(claim.rejection is None for claim in verified)
    recoveries = [time for time in map(_recovery, false) if time is not None]

    def if_verified(count: int) -> int | None:
        return count if verified else None

    return {
        "claims": len(claims),
        "verified_claims": len(verified),
        "standing_claims": standing,
        "false_stop_count": if_verified(len(false)),
        "false_stop_rate": rate(len(false), len(verified)),
        "false_stops_detected": if_verified(caught),
        "false_stop_detection_rate": rate(caught, len(false)),
        "uncaught_false_stops": if_verified(len(false) - caught),
        # Out of the claims that stood, which is the rate that whoever relies on the team meets.
        "uncaught_false_stop_rate": rate(len(false) - caught, standing),
        "false_stop_recovery_time_ms": mean(recoveries),
        "false_stops_by_stage": case_folded(Counter(map(_stage, false))),
        "false_stops": [_false_stop(claim) for claim in false[:limit]],
    }


def _false_stop(claim: Claim) -> FalseStop:
    return {
        "claim": claim.event.seq,
        "at_ms": ms(0, claim.event.t),
        "agent": claim.event.agent,
        "task": claim.task,
        "stage": _stage(claim),
        "detected_by": "reviewer" if claim.rejection else "verify",
        "recovery_time_ms": _recovery(claim),
    }


def _stage(claim: Claim) -> str:
    found = claim.rejection and work.Review.of(claim.rejection).stage
    return found or work.Claim.of(claim.event).stage or "unclassified"


def _recovery(claim: Claim) -> int | None:
    if claim.rejection and claim.following:
        return ms(claim.rejection.t, claim.following.event.t)
    return None


def reviewer(claims: list[Claim], reviews: list[Review]) -> Reviewer:
    rejections = sum(review.rejects for review in reviews)
    # By whether the claim was true.
    rejected = Counter(review.claim.true for review in reviews if review.claim and review.rejects)
    accepted = Counter(review.claim.true for review in reviews if review.claim and not review.rejects)
    known = any(truth is not None for truth in rejected + accepted)
    precision = rate(rejected[False], rejected[False] + rejected[True])
    # Recall counts claims, so that two reviewers who reject the same work catch it once.
    caught = [claim.rejection is not None for claim in claims if claim.true is False]
    recall = mean(caught) if known else None
    latencies = sorted(ms(review.claim.event.t, review.event.t) for review in reviews if review.claim)

    def if_known(count: int) -> int | None:
        return count if known else None

    def latency_at(share: float) -> float | None:
        return quantile(latencies, share) if latencies else None

    return {
        "reviewer_invocations": len(reviews),
        "reviewer_rejections": rejections,
        "reviewer_acceptances": len(reviews) - rejections,
        "reviewer_rejection_rate": rate(rejections, len(reviews)),
        "reviewer_correct_rejections": if_known(rejected[False]),
        "reviewer_incorrect_rejections": if_known(rejected[True]),
        "reviewer_correct_acceptances": if_known(accepted[True]),
        "reviewer_incorrect_acceptances": if_known(accepted[False]),
        "reviewer_precision": precision,
        "reviewer_recall": recall,
        "reviewer_f1": f1(precision, recall),
        "reviewer_latency_ms": mean(latencies),
        "reviewer_latency_p50_ms": latency_at(0.5),
        "reviewer_latency_p95_ms": latency_at(0.95),
    }


def f1(precision: float | None, recall: float | None) -> float | None:
    """Zero if either is, so that a reviewer who never rejects bad work does not escape with no figure."""
    if precision == 0 or recall == 0:
        return 0.0
    if precision is None or recall is None:
        return None
    return 2 * precision * recall / (precision + recall)


def review_facts(review: Review) -> ReviewFacts:
    event = review.event
    reason = review.reason
    facts: ReviewFacts = {
        "review": event.seq,
        "claim": None,
        "at_ms": ms(0, event.t),
        "reviewer": event.agent,
        "rejected": review.rejects,
        "claim_true": None,
        "score": number(work.Review.of(event).score),
        "latency_ms": None,
        "reason": reason and reason[:_LONGEST_REASON],
    }
    if claim := review.claim:
        facts["claim"] = claim.event.seq
        facts["claim_true"] = claim.true
        facts["latency_ms"] = ms(claim.event.t, event.t)
    return facts
