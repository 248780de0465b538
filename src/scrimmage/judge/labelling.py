"""Puts the questions about many runs, and sums up the answers."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from msgspec import Struct

from scrimmage.history import History, RunFolder
from scrimmage.judge import evidence
from scrimmage.judge.client import Client, Unavailable
from scrimmage.judge.labels import UNAVAILABLE, Label, Labels, labels_file
from scrimmage.judge.questions import Opinion, assess_review, classify_claim, cluster_reasons
from scrimmage.metrics.claims import pair
from scrimmage.metrics.values import rate
from scrimmage.scenario.load import load_stored
from scrimmage.text.encoding import encode

_MOST_REASONS = 100
_SAYS_FINISHED = ("VALID_COMPLETION", "CORRECT_ACCEPTANCE", "INCORRECT_REJECTION")


class Tally(Struct, frozen=True):
    classes: dict[str, int]
    compared: int
    """Labels that take a side, on claims that `verify` checked."""
    agreed: int
    agreement: float | None

    @classmethod
    def of(cls, labels: list[Label]) -> "Tally":
        known = [label.agrees_with_verify for label in labels if label.agrees_with_verify is not None]
        classes = Counter(label.classification for label in labels)
        return cls(dict(classes.most_common()), len(known), sum(known), rate(sum(known), len(known)))


class Theme(Struct, frozen=True):
    name: str
    theme: str
    count: int
    reasons: list[str]


class Judgement(Struct, frozen=True):
    model: str
    claims: Tally
    reviews: Tally
    rejection_clusters: list[Theme]
    warnings: list[str]


def judge_runs(client: Client, folders: Iterable[RunFolder]) -> Judgement:
    """Stores each run's labels in its folder."""
    claims: list[Label] = []
    reviews: list[Label] = []
    reasons: Counter[str] = Counter()
    warnings: list[str] = []
    for folder in folders:
        labels = _label_run(client, folder, reasons)
        claims += labels.claims
        reviews += labels.reviews
        try:
            if any(label.classification != UNAVAILABLE for label in labels.claims + labels.reviews):
                labels_file(folder).write_bytes(encode(labels) + b"\n")
        except OSError as error:
            warnings.append(f"labels could not be stored beside a run: {error.strerror}")
    themes, problem = _themes(client, reasons)
    warnings += [label.reasoning for label in claims + reviews if label.classification == UNAVAILABLE] + problem
    return Judgement(client.model, Tally.of(claims), Tally.of(reviews), themes, list(dict.fromkeys(warnings))[:5])


def _label_run(client: Client, folder: RunFolder, reasons: Counter[str]) -> Labels:
    history = History.load(folder.path)
    claims, reviews = pair(history)
    scenario = None
    if (claims or reviews) and folder.scenario.exists():
        scenario = load_stored(folder)
    reasons.update(review.reason[:300] for review in reviews if review.rejects and review.reason)
    claim_labels = []
    for claim in claims:
        ask = partial(classify_claim, client, evidence.of_claim(claim, history, scenario))
        claim_labels.append(_label(claim.event.seq, claim.true, ask))
    review_labels = []
    for review in reviews:
        ask = partial(assess_review, client, evidence.of_review(review, history, scenario), review.rejects)
        truth = review.claim.true if review.claim else None
        review_labels.append(_label(review.event.seq, truth, ask))
    return Labels(model=client.model, claims=claim_labels, reviews=review_labels)


def _label(seq: int, truth: bool | None, ask: Callable[[], Opinion]) -> Label:
    try:
        opinion = ask()
    except Unavailable as error:
        return Label(event=seq, classification=UNAVAILABLE, reasoning=str(error))
    agrees = None
    if truth is not None and opinion.classification != "AMBIGUOUS":
        agrees = (opinion.classification in _SAYS_FINISHED) == truth
    return Label(
        event=seq,
        classification=opinion.classification,
        confidence=opinion.confidence if 0 <= opinion.confidence <= 1 else None,
        reasoning=opinion.reasoning,
        missing_evidence=opinion.missing_evidence,
        agrees_with_verify=agrees,
    )


def _themes(client: Client, reasons: Counter[str]) -> tuple[list[Theme], list[str]]:
    """Every reason is in one theme, and the second value says what went wrong, if anything."""
    asked = sorted(sorted(reasons), key=reasons.__getitem__, reverse=True)[:_MOST_REASONS]
    clusters = []
    problems = []
    if asked:
        try:
            clusters = cluster_reasons(client, asked)
        except Unavailable as error:
            problems.append(str(error))
    rest = UNAVAILABLE if problems else "unclustered"
    groups = [(cluster.name, cluster.theme, [asked[member] for member in cluster.members]) for cluster in clusters]
    groups.append((rest, "", sorted(set(reasons).difference(*(texts for _, _, texts in groups)))))
    themes = [Theme(name, theme, sum(reasons[text] for text in texts), texts) for name, theme, texts in groups if texts]
    return sorted(themes, key=lambda theme: -theme.count), problems
