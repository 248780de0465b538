"""The errors that differ from those of Chat Completions."""

from scrimmage.wire.chat.errors import write_error
from scrimmage.wire.model import Refusal
from scrimmage.wire.writing import named_events


def write_stream_error(refusal: Refusal) -> bytes:
    error = write_error(refusal)["error"]
    # OpenAI nests the fields, and its clients look for that. Its reference, and clients made from it, have them flat.
    return named_events([{**error, "type": "error", "error": error, "sequence_number": 0}])


def overflow(tokens: int, window: int) -> Refusal:
    message = "Your input exceeds the context window of this model. Please adjust your input and try again."
    return Refusal(400, message, code="context_length_exceeded", param="input")
