"""Writes a reply or a stream."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from scrimmage.text.encoding import encode
from scrimmage.wire.event_stream import EVENT_STREAM
from scrimmage.wire.messages.writing import finished_arguments
from scrimmage.wire.model import HostedCall, Page, Prompt, Reply, Usage
from scrimmage.wire.signatures import sign
from scrimmage.wire.writing import Split, json_text

_STOP_REASONS = {"length": "max_tokens", "refusal": "content_filtered", "safety": "guardrail_intervened"}
_METRICS = {"latencyMs": 1}


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    blocks = _blocks(reply, prompt)
    if reply.ends_inside_a_call:  # Only a stream can carry half of a document.
        blocks[-1]["toolUse"]["input"] = finished_arguments(reply.calls[-1].args)
    message = {"role": "assistant", "content": blocks}
    ending = {"stopReason": _stop_reason(reply), "usage": _usage(reply.usage), "metrics": _METRICS}
    return encode({"output": {"message": message}} | ending)


def write_stream(reply: Reply, prompt: Prompt, serial: int, split: Split) -> bytes:
    events: list[tuple[bytes, Any]] = [(b"messageStart", {"role": "assistant"})]
    for index, block in enumerate(_blocks(reply, prompt)):
        place = {"contentBlockIndex": index}
        for kind in block.keys() & {"toolUse", "toolResult"}:  # Text and reasoning begin with their first delta.
            start = {key: value for key, value in block[kind].items() if key not in ("input", "content")}
            events.append((b"contentBlockStart", {"start": {kind: start}, **place}))
        events += [(b"contentBlockDelta", {"delta": delta, **place}) for delta in _deltas(block, split)]
        events.append((b"contentBlockStop", place))
    events.append((b"messageStop", {"stopReason": _stop_reason(reply)}))
    events.append((b"metadata", {"usage": _usage(reply.usage), "metrics": _METRICS}))
    return b"".join([EVENT_STREAM.frame(encode(body), name) for name, body in events])


def _blocks(reply: Reply, prompt: Prompt) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    if reply.thinking and not prompt.live:
        thought = {"text": reply.thinking, "signature": sign(reply.thinking)}
        blocks.append({"reasoningContent": {"reasoningText": thought}})
    for hosted in reply.hosted:
        blocks += _hosted(hosted)
    citations = [_citation(page) for hosted in reply.hosted for page in hosted.pages]
    if reply.text:
        blocks.append({"text": reply.text})
    if citations:
        blocks.append({"citationsContent": {"citations": citations}})
    return blocks + [{"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.args}} for call in reply.calls]


def _hosted(call: HostedCall) -> list[dict[str, Any]]:
    use = {"toolUseId": call.id, "name": call.name, "input": call.args, "type": "server_tool_use"}
    content = [{"text": call.output}] if call.output else []
    result = {"toolUseId": call.id, "content": content, "status": "success", "type": f"{call.name}_result"}
    return [{"toolUse": use}, {"toolResult": result}]


def _citation(page: Page) -> dict[str, Any]:
    return {"title": page.title, "location": {"web": {"url": page.url, "domain": urlsplit(page.url).netloc}}}


def _deltas(block: dict[str, Any], split: Split) -> Iterator[dict[str, Any]]:
    [(kind, value)] = block.items()
    if kind == "text":
        yield from ({"text": piece} for piece in split(value))
    elif kind == "toolUse" and value["input"] == {}:
        yield {"toolUse": {"input": ""}}  # As Claude streams a call with no arguments. Clients trip on it.
    elif kind == "toolUse":
        yield from ({"toolUse": {"input": piece}} for piece in split(json_text(value["input"])))
    elif kind == "toolResult":
        yield {"toolResult": value["content"]}
    elif kind == "citationsContent":
        yield from ({"citation": citation} for citation in value["citations"])
    else:
        thought = value["reasoningText"]
        yield from ({"reasoningContent": {"text": piece}} for piece in split(thought["text"]))
        yield {"reasoningContent": {"signature": thought["signature"]}}


def _stop_reason(reply: Reply) -> str:
    if reply.stop:
        return _STOP_REASONS[reply.stop]
    return "tool_use" if reply.calls else "end_turn"


def _usage(usage: Usage) -> dict[str, int]:
    return {
        "inputTokens": usage.uncached_tokens,
        "outputTokens": usage.output_tokens,
        "totalTokens": usage.input_tokens + usage.output_tokens,
        "cacheReadInputTokens": usage.cached_tokens,
        "cacheWriteInputTokens": usage.cache_write_tokens,
    }
