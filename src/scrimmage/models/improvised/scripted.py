"""The moves that vary what a script or a cassette says."""

from collections.abc import Sequence
from typing import Any

from scrimmage.models.improvised.formats.format import TEXT
from scrimmage.models.improvised.moves import Move, Part
from scrimmage.models.improvised.reading import Reading
from scrimmage.text.terminal import one_line
from scrimmage.wire.model import Reply
from scrimmage.wire.reading import arguments

_MOST_TEXTS = 8
_QUOTED = 40


def as_move(reply: Reply, reading: Reading) -> Move:
    """It only names the reply, which goes out as it is."""
    offers = {offer.name: offer for offer in reading.offers}
    names = [call.name for call in reply.calls] or _called_in(reply.text, reading)
    parts = tuple(Part(offers[name]) for name in names if name in offers)
    move = Move("answers", 1, parts)
    if not names or (parts and all(offer.purpose == "answer" for offer in move.offers)):
        return move
    return move._replace(name=f"calls {' and '.join(names)}{' at once' if len(names) > 1 else ''}")


def varied(moves: dict[str, Move], reply: Reply, others: Sequence[Reply], reading: Reading) -> dict[str, Move]:
    """`others` are all that the agent says in the script."""
    # The team may know only the ids and the names that the script uses.
    models = models_in(reply, others)
    moves = {
        name: move
        for name, move in moves.items()
        if not any(part.variation.is_a_new_value and part.tool in models for part in move.parts)
    }
    texts = dict.fromkeys(other.text for other in (reply, *others) if other.text and not other.calls)
    if not texts or reading.shapes[0] != TEXT or reading.must_call:
        return moves
    # The team may parse that text in a way that the prompt does not tell.
    kept = {name: move for name, move in moves.items() if all(part.subject != TEXT for part in move.parts)}
    for text in [text for text in texts if text != reply.text][:_MOST_TEXTS]:
        name = f'says "{one_line(text, _QUOTED)}"'
        kept.setdefault(name, Move(name, 2, words=text))
    return kept


def models_in(reply: Reply | None, others: Sequence[Reply]) -> dict[str, Any]:
    """The arguments of each tool that the script calls, and under the empty name its structured answer."""
    models = {call.name: call.args for other in reversed(others) for call in other.calls}
    if reply:
        models |= {call.name: call.args for call in reversed(reply.calls)}
        answer = arguments(reply.text)
        if reply.text and isinstance(answer, dict | list):
            models[""] = answer
    return models


def _called_in(text: str, reading: Reading) -> list[str]:
    if not reading.calling:
        return []
    spellings = ("Action: {}", "{}(", '"action": "{}"')
    return [offer.name for offer in reading.offers if any(one.format(offer.name) in text for one in spellings)]
