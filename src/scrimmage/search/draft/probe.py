"""The model during that run. It follows hand-offs, to meet every agent, and calls no tool that could do anything."""

import re
from typing import Any

from scrimmage.history.handoffs import tool_target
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
    for tool in prompt.tools:
        carries_the_answer = tool.name in (prompt.must_call, "final_result") or len(prompt.tools) == 1
        if prompt.must_call and carries_the_answer:
            return {"call": tool.name, "args": example(tool.parameters)}
    word = _STOP_WORD.search(f"{prompt.system}\n{prompt.text}")
    text = word[0] if word else "OK"
    if "Final Answer:" in prompt.system:
        text = f"Final Answer: {text}"
    return {"say": text}


def _is_handoff(tool: Tool) -> bool:
    """Not one that takes its target as free text, since that cannot be guessed."""
    target = tool_target(tool.name, example(tool.parameters))
    return target is not None and target != example({"type": "string"})
