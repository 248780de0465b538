"""Each reviewer of each test, by how it judged true claims and false ones."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from scrimmage.report.aggregate import Share, by_test
from scrimmage.report.runs import Run


class ReviewerPoint(Struct, frozen=True):
    name: str
    of_true: Share
    """The true claims that it rejected."""
    of_false: Share
    scores: list[tuple[float, bool]]
    """Each with whether the claim was false."""

    @property
    def reviews(self) -> int:
        return self.of_true.of + self.of_false.of

    @property
    def saw_both(self) -> bool:
        return bool(self.of_true.of and self.of_false.of)


def reviewer_points(runs: Sequence[Run]) -> list[ReviewerPoint]:
    """Those with the most to show come first. One name in two tests is two reviewers, with two scripts or prompts."""
    points = []
    for repeats in by_test(runs).values():
        by_reviewer = defaultdict(list)
        for run in repeats:
            for review in run.metrics["reviews"]:
                if review["claim_true"] is not None:
                    by_reviewer[review["reviewer"] or "reviewer"].append(review)
        for reviewer, reviews in by_reviewer.items():
            of_true = [review["rejected"] for review in reviews if review["claim_true"]]
            of_false = [review["rejected"] for review in reviews if not review["claim_true"]]
            point = ReviewerPoint(
                name=f"{reviewer} in {repeats[0].result.name}",
                of_true=Share.among(sum(of_true), len(of_true)),
                of_false=Share.among(sum(of_false), len(of_false)),
                scores=[(r["score"], not r["claim_true"]) for r in reviews if r["score"] is not None],
            )
            points.append(point)
    return sorted(points, key=lambda point: (not point.saw_both, -point.reviews))
