"""The errors that differ from those of Chat Completions."""

from scrimmage.wire.chat.errors import write_error
from scrimmage.wire.model import Refusal
from scrimmage.wire.reading import stream_data
from scrimmage.wire.writing import named_events


def write_stream_error(refusal: Refusal, begun: bytes) -> bytes:
    """OpenAI's own clients raise at the first of these events, and Codex reads the second."""
    error = write_error(refusal)["error"]
    sent = list(stream_data(begun))
    # OpenAI nests the fields. Its reference, and the clients that are made from that, have them flat.
    events = [{**error, "type": "error", "error": error, "sequence_number": len(sent)}]
    if sent and "response" in sent[0]:
        why = {"code": error["code"] or "server_error", "message": refusal.message}
        failed = sent[0]["response"] | {"status": "failed", "error": why}
        events.append({"type": "response.failed", "response": failed, "sequence_number": len(sent) + 1})
    return named_events(events)


def overflow(tokens: int, window: int) -> Refusal:
    message = "Your input exceeds the context window of this model. Please adjust your input and try again."
    return Refusal(400, message, code="context_length_exceeded", param="input")
