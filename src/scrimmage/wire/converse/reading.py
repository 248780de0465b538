"""Reads what a provider replied."""

from collections import defaultdict
from typing import Any

from scrimmage.usage import Charge, Usage
from scrimmage.wire.converse.request import read_call, read_calls, read_texts
from scrimmage.wire.model import HostedCall, Page, Reply, Stop
from scrimmage.wire.reading import count, string

_STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filtered": "refusal",
    "guardrail_intervened": "safety",
}


def read_reply(events: list[Any]) -> Reply:
    """From a stream's events, or from a whole reply as the only one."""
    whole = events[0] if "output" in events[0] else _assembled(events)
    blocks = whole["output"]["message"]["content"]
    thoughts = [block["reasoningContent"].get("reasoningText", {}) for block in blocks if "reasoningContent" in block]
    return Reply(
        text="".join(read_texts(blocks)),
        calls=read_calls(blocks),
        thinking="".join(string(thought.get("text")) for thought in thoughts),
        usage=_usage(whole.get("usage") or {}),
        stop=_STOPS.get(whole["stopReason"]),
        hosted=_hosted(blocks),
    )


def _assembled(events: list[Any]) -> dict[str, Any]:
    whole: dict[str, Any] = {}
    blocks: dict[int, dict[str, Any]] = defaultdict(dict)
    for event in events:
        [(name, body)] = event.items()
        if name == "contentBlockStart":
            blocks[body["contentBlockIndex"]] = body["start"]
        elif name == "contentBlockDelta":
            _add(blocks[body["contentBlockIndex"]], body["delta"])
        elif name in ("messageStop", "metadata"):
            whole |= body
    return whole | {"output": {"message": {"content": list(blocks.values())}}}


def _add(block: dict[str, Any], delta: dict[str, Any]) -> None:
    if "text" in delta:
        block["text"] = block.get("text", "") + delta["text"]
    elif "toolUse" in delta:
        use = block["toolUse"]
        use["input"] = use.get("input", "") + delta["toolUse"]["input"]
    elif "toolResult" in delta:
        block["toolResult"].setdefault("content", []).extend(delta["toolResult"])
    elif "citation" in delta:
        block.setdefault("citations", []).append(delta["citation"])
    elif "reasoningContent" in delta:
        thought = block.setdefault("reasoningContent", {"reasoningText": {"text": ""}})["reasoningText"]
        thought["text"] += delta["reasoningContent"].get("text", "")


def _hosted(blocks: list[Any]) -> list[HostedCall]:
    outputs = {}
    uses = []
    pages = []
    for block in blocks:
        if "toolResult" in block:
            result = block["toolResult"]
            outputs[result["toolUseId"]] = "\n".join(read_texts(result.get("content") or []))
        elif block.get("toolUse", {}).get("type") == "server_tool_use":
            uses.append(read_call(block["toolUse"]))
        for citation in block.get("citationsContent", block).get("citations") or ():
            url = citation.get("location", {}).get("web", {}).get("url")
            if url:
                pages.append(Page(string(url), string(citation.get("title"))))
    hosted = []
    for use in uses:
        hosted.append(HostedCall(use.id, use.name, use.args, pages, outputs.get(use.id, "")))
        pages = []  # A citation does not say which call found its page.
    return hosted


def _usage(usage: Any) -> Usage:
    read = count(usage.get("cacheReadInputTokens"))
    written = count(usage.get("cacheWriteInputTokens"))
    for_an_hour = [detail for detail in usage.get("cacheDetails") or () if detail.get("ttl") == "1h"]
    charge = Charge(
        input_tokens=count(usage.get("inputTokens")) + read + written,
        output_tokens=count(usage.get("outputTokens")),
        cached_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=sum(count(detail.get("inputTokens")) for detail in for_an_hour),
    )
    return Usage.of([charge])
