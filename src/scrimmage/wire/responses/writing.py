"""Writes a whole response."""

from typing import Any

from scrimmage.text.encoding import encode
from scrimmage.wire.item_ids import Ids, response_id
from scrimmage.wire.model import Prompt, Reply
from scrimmage.wire.responses.calls import write_call
from scrimmage.wire.responses.reasoning import has_reasoning, write_reasoning
from scrimmage.wire.writing import CREATED, REFUSAL

_INCOMPLETE = {"length": {"reason": "max_output_tokens"}, "safety": {"reason": "content_filter"}}


def write_reply(reply: Reply, prompt: Prompt, serial: int) -> bytes:
    return encode(response_of(reply, prompt, serial))


def response_of(reply: Reply, prompt: Prompt, serial: int) -> dict[str, Any]:
    output = _output(reply, prompt, Ids(serial, has_reasoning(reply, prompt)))
    incomplete = _INCOMPLETE.get(reply.stop or "")
    if incomplete and "status" in output[-1]:
        last = output[-1]
        last["status"] = "in_progress" if last["type"] == "apply_patch_call" else "incomplete"  # It has no such status.
    usage = reply.usage
    return {
        "id": reply.id or response_id(serial),
        "object": "response",
        "created_at": CREATED,
        "status": "incomplete" if incomplete else "completed",
        "model": prompt.model,
        "output": output,
        "error": None,
        "incomplete_details": incomplete,
        "previous_response_id": prompt.previous,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {
                "cached_tokens": usage.cached_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        },
    }


def _output(reply: Reply, prompt: Prompt, ids: Ids) -> list[dict[str, Any]]:
    output = []
    citations = []
    if ids.reasoned:
        output.append(write_reasoning(reply.thinking, ids.serial))
    if reply.hosted:
        from scrimmage.wire.responses.hosted_writing import write_citations, write_hosted

        output += write_hosted(reply, prompt, ids)
        citations = write_citations(reply)
    spent_on_reasoning = ids.reasoned and reply.stop == "length"
    if reply.text or not (reply.calls or spent_on_reasoning):
        output.append(_message(reply, citations, ids))
    for place, call in enumerate(reply.calls):
        output.append(write_call(call, prompt, ids, place))
    return output


def _message(reply: Reply, citations: list[dict[str, Any]], ids: Ids) -> dict[str, Any]:
    part = {"type": "output_text", "text": reply.text, "annotations": citations, "logprobs": []}
    if reply.stop == "refusal":
        part = {"type": "refusal", "refusal": reply.text or REFUSAL}
    return {"id": ids.of("msg"), "type": "message", "role": "assistant", "status": "completed", "content": [part]}
