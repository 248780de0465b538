"""Makes a race come out as it did in the recording."""

from scrimmage.exchange.scheduler import order
from scrimmage.exchange.wording import FREE_RIVALS, telling_phrase, texts_of
from scrimmage.search.incident.comparison import Comparison
from scrimmage.search.retold.turns import Turn, overlap


def recorded_order(comparison: Comparison) -> order.Order | None:
    """The trial's requests, in the order in which they were answered in the recording. None if there was no race."""
    answered_at = {turn: recorded.answered_at for turn, recorded in comparison.pairs.items() if recorded}
    in_order = sorted(answered_at, key=answered_at.__getitem__)
    if in_order == list(answered_at) and not overlap(comparison.recording.calls) and not overlap(in_order):
        return None
    texts = [_texts(turn) for turn in in_order]
    phrases = [telling_phrase(own, texts[place : place + FREE_RIVALS]) for place, own in enumerate(texts, 1)]
    return order.Order([order.Turn("*", when=phrase) for phrase in phrases])


def _texts(turn: Turn) -> list[str]:
    return texts_of(turn.prompt.system, [(message.role, message.text) for message in turn.prompt.messages])
