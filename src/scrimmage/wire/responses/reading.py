"""Reads what a provider replied."""

from typing import Any

from scrimmage.usage import Charge, Usage
from scrimmage.wire.model import HostedCall, Reply, Stop
from scrimmage.wire.reading import as_list, count, string, text_of, texts
from scrimmage.wire.responses.calls import is_call, read_call
from scrimmage.wire.responses.tools import is_in_a_container

_STOPS: dict[str, Stop] = {"max_output_tokens": "length", "content_filter": "safety"}
_USUAL_ITEMS = ("message", "reasoning", "function_call")


def read_reply(events: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    response = next((event["response"] for event in reversed(events) if "response" in event), events[-1])
    items = response["output"] or [event["item"] for event in events if event.get("type", "").endswith("item.done")]
    parts = [part for item in items if item["type"] == "message" for part in as_list(item["content"] or [])]
    thoughts = [item.get("summary") or item.get("content") for item in items if item["type"] == "reasoning"]
    return Reply(
        text="".join(texts(parts)),
        calls=[read_call(item) for item in items if is_call(item) and not is_in_a_container(item)],
        thinking="\n".join(filter(None, map(text_of, thoughts))),
        usage=_usage(response.get("usage") or {}, items),
        id=string(response.get("id")),
        stop=_stop(response, parts),
        hosted=_hosted(response, items),
    )


def _usage(usage: Any, items: list[Any]) -> Usage:
    details = usage.get("input_tokens_details") or {}
    charge = Charge(
        input_tokens=count(usage.get("input_tokens")),
        output_tokens=count(usage.get("output_tokens")),
        cached_tokens=count(details.get("cached_tokens")),
        cache_write_tokens=count(details.get("cache_write_tokens")),
        web_searches=sum(map(_is_a_billed_search, items)),
    )
    return Usage.of([charge])


def _is_a_billed_search(item: Any) -> bool:
    """Opening a page, or looking within one, is free."""
    return bool(item["type"] == "web_search_call" and (item.get("action") or {}).get("type", "search") == "search")


def _stop(response: Any, parts: list[Any]) -> Stop | None:
    reason = (response.get("incomplete_details") or {}).get("reason")
    if reason in _STOPS:
        return _STOPS[reason]
    if any(isinstance(part, dict) and part.get("refusal") for part in parts):
        return "refusal"
    return None


def _hosted(response: Any, items: list[Any]) -> list[HostedCall]:
    if all(item["type"] in _USUAL_ITEMS for item in items):
        return []
    from scrimmage.wire.responses.hosted_reading import read_hosted

    return read_hosted(items, response.get("tools"))
