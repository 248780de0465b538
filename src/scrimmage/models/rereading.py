"""Reads a recording's wire again. That tells whether its reply was edited, and what an older release overlooked."""

from msgspec.structs import replace

from scrimmage.exchange.cassette import Placeholders
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.models.recordings import Recording, rewritten
from scrimmage.web import Response
from scrimmage.wire.framing import SSE
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.protocols import framing_of, understand
from scrimmage.wire.reading import MALFORMED


def reread(
    call: ModelExchange, recording: Recording, placeholders: Placeholders
) -> tuple[Reply | Refusal, Response | None]:
    """What the recording means in this run, and the response as it came, if that can answer the request."""
    meaning = recording.error or rewritten(recording.reply or Reply(), placeholders.show)
    wire = recording.wire
    if wire is None or wire.protocol != call.protocol.NAME:
        return meaning, None
    framing = call.protocol.FRAMING if wire.stream else SSE
    if framing.is_text != (framing_of(wire.headers) or SSE).is_text:  # Only one of the two went to Bedrock.
        return meaning, None
    try:
        body = framing.from_text(placeholders.show("\n".join(wire.lines)).encode())
    except MALFORMED:
        return meaning, None
    on_wire = understand(call.protocol, wire.status, body)
    if recording.request.settings is None and isinstance(meaning, Reply) and isinstance(on_wire, Reply):
        meaning = _completed(meaning, on_wire, call.prompt)
    if wire.stream == call.prompt.stream and says_the_same(meaning, on_wire):
        return meaning, Response(wire.status, body, wire.headers)
    return meaning, None


def says_the_same(stored: Reply | Refusal, on_wire: Reply | Refusal | None) -> bool:
    if isinstance(stored, Reply) and isinstance(on_wire, Reply):
        return replace(stored, usage=on_wire.usage, id=on_wire.id) == on_wire
    return isinstance(stored, Refusal) and isinstance(on_wire, Refusal) and stored.status == on_wire.status


def _completed(stored: Reply, on_wire: Reply, prompt: Prompt) -> Reply:
    """A recording without `settings` lacks stops, refusals, the calls of built-in tools, and some billed tokens."""
    usage = max(on_wire.usage, stored.usage, key=lambda usage: usage.total)
    built_in = {tool.name for tool in prompt.tools if tool.builtin}
    calls = [use for use in on_wire.calls if use in stored.calls or use.name not in built_in]
    same_text = stored.text == on_wire.text or (on_wire.stop == "refusal" and not stored.text)
    if same_text and stored == Reply(stored.text, calls, on_wire.thinking, stored.usage, stored.id):
        return replace(on_wire, usage=usage)
    return replace(stored, usage=usage)
