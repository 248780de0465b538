"""What Gemini refuses over its own protocol and over Chat Completions alike."""

from collections.abc import Callable
from typing import Any

from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.wire.model import Piece
from scrimmage.wire.names import Model
from scrimmage.wire.signatures import is_intact, is_ours

SIGNATURES = "https://ai.google.dev/gemini-api/docs/thought-signatures"


def checks_signatures(model: Model) -> bool:
    return model.maker == "google" and model.version >= (3, 0) and "image" not in model.family


def first_unsigned(request: ModelRequest, signature_of: Callable[[Any], Any]) -> Objection | None:
    """Only the first call of each step is signed, and only the steps since the user last spoke are looked at."""
    objection = None
    step_has_calls = False
    for place, turn in request.new_turns():
        if turn.role != "assistant":
            step_has_calls = False
            if _user_speaks(turn):
                objection = None
        elif turn.calls and not step_has_calls:
            step_has_calls = True
            objection = objection or _objection(turn, place, signature_of(turn.json))
    return objection


def _user_speaks(turn: Piece) -> bool:
    """A coding agent's reminder is a user's text to Gemini, and a system message is not."""
    return turn.role != "tool" and turn.json.get("role") not in ("system", "developer")


def _objection(turn: Piece, place: int, signature: Any) -> Objection | None:
    if not signature:
        name = turn.messages[0].calls[0].name
        message = (
            "Function call is missing a thought_signature in functionCall parts. This is required for tools to work "
            f"correctly. Additional data, function call `default_api:{name}` , position {place + 1}."
        )
        return Objection(message, turns=[place])
    if is_ours(signature) and not is_intact(signature):
        return Objection("Corrupted thought signature.", turns=[place])
    return None
