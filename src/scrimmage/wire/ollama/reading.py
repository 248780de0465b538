"""Reads what a provider replied."""

from typing import Any

from scrimmage.wire.model import Reply, Usage
from scrimmage.wire.ollama.request import read_calls
from scrimmage.wire.reading import count, string


def read_reply(lines: list[Any]) -> Reply:
    """From a stream's lines, or from a whole reply as the only one."""
    last = lines[-1]
    if not last["done"]:
        raise ValueError("it is not done")
    parts = [line.get("message", line) for line in lines]  # /api/generate has no message around its fields.
    return Reply(
        text="".join(string(part.get("content") or part.get("response")) for part in parts),
        calls=[call for part in parts for call in read_calls(part)],
        thinking="".join(string(part.get("thinking")) for part in parts),
        usage=Usage(count(last.get("prompt_eval_count")), count(last.get("eval_count"))),
        stop="length" if last.get("done_reason") == "length" else None,
    )
