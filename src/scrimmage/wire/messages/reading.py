"""Reads what a provider replied."""

from typing import Any

from msgspec.structs import replace

from scrimmage.usage import Charge, Usage
from scrimmage.wire.messages.request import read_calls
from scrimmage.wire.model import Reply, Stop
from scrimmage.wire.reading import count, string, texts

_STOPS: dict[str, Stop] = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refusal"}


def read_reply(events: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    from scrimmage.wire.messages.hosted import read_hosted

    blocks: dict[int, dict[str, Any]] = {}
    usage: dict[str, Any] = {}
    reason = ""
    for event in events:
        message = event.get("message", event)
        usage |= {key: value for key, value in (message.get("usage") or {}).items() if value is not None}
        reason = event.get("delta", message).get("stop_reason") or reason
        blocks |= enumerate(message.get("content") or ())
        if event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            block = blocks[event["index"]]
            for key in event["delta"].keys() & {"text", "thinking", "partial_json"}:
                block[key] = block.get(key, "") + event["delta"][key]
    whole = [block | {"input": block.get("partial_json") or block.get("input")} for block in blocks.values()]
    return Reply(
        text="".join(texts(whole)),
        calls=read_calls(whole),
        thinking="".join(string(block.get("thinking")) for block in whole),
        usage=_usage(usage),
        stop=_STOPS.get(reason),
        hosted=read_hosted(whole),
    )


def _usage(usage: dict[str, Any]) -> Usage:
    """The counts at the top leave out compaction and advisors. `iterations` has every pass, those too."""
    charges = [_charge(iteration) for iteration in usage.get("iterations") or [usage]]
    searches = count((usage.get("server_tool_use") or {}).get("web_search_requests"))
    charges[-1] = replace(charges[-1], web_searches=searches)
    return Usage.of(charges)


def _charge(usage: dict[str, Any]) -> Charge:
    cached = count(usage.get("cache_read_input_tokens"))
    written = count(usage.get("cache_creation_input_tokens"))
    return Charge(
        input_tokens=count(usage.get("input_tokens")) + cached + written,
        output_tokens=count(usage.get("output_tokens")),
        cached_tokens=cached,
        cache_write_tokens=written,
        cache_write_1h_tokens=count((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens")),
        model=string(usage.get("model")),
    )
