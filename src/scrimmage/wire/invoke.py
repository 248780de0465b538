"""Bedrock's InvokeModel for Claude: Anthropic Messages, with Bedrock's frames and errors."""

from msgspec.structs import replace

from scrimmage.text.encoding import encode
from scrimmage.wire import messages
from scrimmage.wire.converse import overflow, write_error, write_stream_error
from scrimmage.wire.event_stream import Chunks
from scrimmage.wire.messages import ENDING, NAME, read_reply, write_reply
from scrimmage.wire.model import Prompt, Reply
from scrimmage.wire.writing import Split

__all__ = ["ENDING", "NAME", "overflow", "read_reply", "write_error", "write_reply", "write_stream_error"]

PROVIDER = "bedrock"
FRAMING = Chunks()


def read_prompt(body: bytes, path: str) -> Prompt:
    return replace(messages.read_prompt(body, path), stream=path.rstrip("/").endswith("-stream"))


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    events = list(messages.FRAMING.events(messages.write_stream(reply, prompt, serial, split)))
    usage = reply.usage
    events[-1]["amazon-bedrock-invocationMetrics"] = {
        "inputTokenCount": usage.uncached_tokens,
        "outputTokenCount": usage.output_tokens,
        "cacheReadInputTokenCount": usage.cached_tokens,
        "cacheWriteInputTokenCount": usage.cache_write_tokens,
        "invocationLatency": 1,
        "firstByteLatency": 1,
    }
    return b"".join([FRAMING.frame(encode(event)) for event in events])
