"""Reads what a provider replied."""

from typing import Any

from scrimmage.wire.messages.request import read_calls
from scrimmage.wire.model import Reply, Usage
from scrimmage.wire.reading import (
    count,
    string,
    texts,
)


def read_reply(events: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    blocks: dict[int, dict[str, Any]] = {}
    usage: dict[str, Any] = {}
    for event in events:
        message = event.get("message", event)
        usage |= {key: value for key, value in (message.get("usage") or {}).items() if value is not None}
        blocks |= enumerate(message.get("content") or ())
        if event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for key in event["delta"].keys() & {"text", "thinking", "partial_json"}:
                block[key] = block.get(key, "") + event["delta"][key]
    whole = [block | {"input": block.get("partial_json") or block.get("input")} for block in blocks.values()]
    cached = count(usage.get("cache_read_input_tokens"))
    given = count(usage.get("input_tokens")) + count(usage.get("cache_creation_input_tokens")) + cached
    return Reply(
        "".join(texts(whole)),
        read_calls(whole),
        "".join(string(block.get("thinking")) for block in whole),
        Usage(given, count(usage.get("output_tokens")), cached),
    )
