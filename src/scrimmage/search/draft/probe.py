"""The model during that run. It follows hand-offs, to meet every agent, and calls no tool that could do anything."""

import re
from typing import Any

from scrimmage.history.handoffs import tool_target
from scrimmage.search.draft.calls import example_call
from scrimmage.wire.model import Prompt, Tool
from scrimmage.wire.schemas import example

_STOP_WORD = re.compile(r"\b(APPROVED?|TERMINATE|LGTM|FINISH|DONE)\b")


def answer(prompt: Prompt) -> dict[str, Any]:
    made = [call.name for message in prompt.messages for call in message.calls]
    for tool in prompt.tools:
        if tool.name not in made and _is_handoff(tool):
            return {"call": tool.name, "args": example(tool.parameters)}
    if prompt.schema is not None:
        return {"say": example(prompt.schema)}
    forced = _forced(prompt)
    if forced is None:
        return {"say": _text(prompt)}
    if forced.hosted:
        return {**example_call(forced), "say": _text(prompt)}
    return example_call(forced)


def _forced(prompt: Prompt) -> Tool | None:
    """The tool that carries the answer, where the request forbids a reply without a call."""
    for tool in prompt.tools:
        if prompt.must_call and (tool.name in (prompt.must_call, "final_result") or len(prompt.tools) == 1):
            return tool
    return None


def _text(prompt: Prompt) -> str:
    word = _STOP_WORD.search(f"{prompt.system}\n{prompt.text}")
    text = word[0] if word else "OK"
    if "Final Answer:" in prompt.system:
        return f"Final Answer: {text}"
    return text


def _is_handoff(tool: Tool) -> bool:
    """Not one that takes its target as free text, since that cannot be guessed."""
    target = tool_target(tool.name, example(tool.parameters))
    return target is not None and target != example({"type": "string"})
