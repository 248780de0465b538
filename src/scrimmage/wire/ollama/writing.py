"""Writes a reply, a stream or an error."""

from collections.abc import Callable
from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.framing import NDJSON
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.reading import arguments
from scrimmage.wire.writing import Split

CREATED_AT = "2023-11-14T22:13:20Z"

Part = dict[str, Any]
"""Some of `content`, `thinking` and `tool_calls`."""
Shape = Callable[[Part], dict[str, Any]]
"""Gives the fields of a line that carry a part."""

_DURATIONS = {"total_duration": 3_000_000} | dict.fromkeys(
    ["load_duration", "prompt_eval_duration", "eval_duration"], 1_000_000
)
"""In nanoseconds. None is zero, since programs divide by them."""


def _as_message(part: Part) -> dict[str, Any]:
    return {"message": {"role": "assistant", "content": ""} | part}


def write_reply(reply: Reply, prompt: Prompt, serial: int, shape: Shape = _as_message) -> bytes:
    whole = {"content": reply.text, "thinking": _thinking(reply, prompt), "tool_calls": _calls(reply)}
    return _line(prompt, shape({key: value for key, value in whole.items() if value}), _ending(reply))


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split, shape: Shape = _as_message) -> bytes:
    parts: list[Part] = [{"thinking": piece} for piece in split(_thinking(reply, prompt))]
    parts += [{"content": piece} for piece in split(reply.text)]
    parts += [{"tool_calls": [call]} for call in _calls(reply)]  # A call is never split.
    lines = [_line(prompt, shape(part), {"done": False}) for part in parts]
    lines.append(_line(prompt, shape({}), _ending(reply)))
    return b"".join(map(NDJSON.frame, lines))


def write_error(refusal: Refusal) -> Any:
    return {"error": refusal.message}


def write_stream_error(refusal: Refusal, begun: bytes) -> bytes:
    return NDJSON.frame(encode(write_error(refusal)))


def overflow(tokens: int, window: int) -> Refusal:
    return Refusal(400, "the input length exceeds the context length")


def _line(prompt: Prompt, said: dict[str, Any], ending: dict[str, Any]) -> bytes:
    return encode({"model": prompt.model, "created_at": CREATED_AT} | said | ending)


def _thinking(reply: Reply, prompt: Prompt) -> str:
    settings = prompt.sent.settings
    return "" if settings and settings.think is False else reply.thinking


def _calls(reply: Reply) -> list[dict[str, Any]]:
    """The server passes on only calls that it could parse."""
    return [
        {"id": call.id, "function": {"index": index, "name": call.name, "arguments": arguments(call.args)}}
        for index, call in enumerate(reply.whole_calls)
    ]


def _ending(reply: Reply) -> dict[str, Any]:
    """Ollama has no word for a refusal, and no filter."""
    counts = {"prompt_eval_count": reply.usage.input_tokens, "eval_count": reply.usage.output_tokens}
    return {"done": True, "done_reason": "length" if reply.stop == "length" else "stop"} | _DURATIONS | counts
