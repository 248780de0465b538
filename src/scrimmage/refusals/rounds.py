"""Pairs a model's calls with the results that follow them."""

from collections.abc import Iterable

from msgspec import Struct

from scrimmage.wire.model import Piece


class Round(Struct):
    """A turn of the model, and what the client sent straight after it."""

    calls: list[str] = []
    results: list[str] = []
    asked_in: list[int] = []
    """The places of the model's messages."""
    answered_in: list[int] = []

    @property
    def unanswered(self) -> list[str]:
        answered = set(self.results)
        return [id for id in self.calls if id not in answered]

    @property
    def unasked(self) -> list[str]:
        asked = set(self.calls)
        return [id for id in self.results if id not in asked]


def uneven_rounds(turns: Iterable[tuple[int, Piece]], joined: bool) -> list[Round]:
    """Those whose results are not just their calls, in order. Unless `joined`, any other message ends a round."""
    uneven = []
    current = Round()
    for place, turn in turns:
        if joined:
            asks = turn.role == "assistant"
            opens = asks and bool(current.answered_in)
        else:
            asks = opens = not turn.results
        if opens:
            if current.calls != current.results:
                uneven.append(current)
            current = Round()
        current.calls += turn.calls
        current.results += turn.results
        if asks:
            current.asked_in.append(place)
        else:
            current.answered_in.append(place)
    if current.calls != current.results:
        uneven.append(current)
    return uneven


def holder(turns: list[Piece], places: list[int], id: str) -> int:
    """The first of these places that has this call, or its result."""
    return next(place for place in places if id in turns[place].calls or id in turns[place].results)


def round_start(turns: list[Piece], place: int) -> int:
    """Where the model's latest turn before this place begins."""
    place -= 1
    while place > 0 and not (_is_models(turns[place]) and not _is_models(turns[place - 1])):
        place -= 1
    return max(place, 0)


def _is_models(turn: Piece) -> bool:
    """Reasoning and hosted calls hold no message, and so have no role."""
    return turn.role in ("assistant", "")
