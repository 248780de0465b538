"""Reads what a provider replied."""

from typing import Any

from scrimmage.wire.model import Reply, Usage
from scrimmage.wire.reading import count, string, text_of, texts
from scrimmage.wire.responses.request import read_call


def read_reply(events: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    response = next((event["response"] for event in reversed(events) if "response" in event), events[-1])
    items = response["output"] or [event["item"] for event in events if event.get("type", "").endswith("item.done")]
    said = [text for item in items if item["type"] == "message" for text in texts(item["content"])]
    thoughts = [item.get("summary") or item.get("content") for item in items if item["type"] == "reasoning"]
    usage = response.get("usage") or {}
    cached = count((usage.get("input_tokens_details") or {}).get("cached_tokens"))
    return Reply(
        "".join(said),
        [read_call(item) for item in items if item["type"] in ("function_call", "custom_tool_call")],
        "\n".join(filter(None, map(text_of, thoughts))),
        Usage(count(usage.get("input_tokens")), count(usage.get("output_tokens")), cached),
        string(response.get("id")),
    )
