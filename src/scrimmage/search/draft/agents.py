"""The agents that a history shows, told apart by their system prompts."""

import re
from typing import Any

from msgspec import Struct, convert

from scrimmage.history import History
from scrimmage.history.handoffs import tool_target
from scrimmage.history.views import ModelCall, model_calls
from scrimmage.wire.model import Tool

_NAMES = [r'name is "([^"\n]+)"', r"You are (?:the |an? )?([\w -]{2,40}?)(?:[.,:\n]| (?:who|that|for|of|in|on)\b|$)"]
_MATCH_LENGTH = 60


class Seen(Struct):
    name: str
    prompts: list[str] = []
    models: list[str] = []
    tools: dict[str, Tool] = {}
    replies: dict[str, list[Any]] = {}
    """The steps that followed each user text."""
    match: str | None = None


def agents_in(history: History) -> list[Seen]:
    agents: dict[str, Seen] = {}
    names: dict[str, str] = {}
    conversations: dict[tuple[str, str], object] = {}
    for call in model_calls(history):
        request = call.request
        prompt = history.content(request.system) or ""
        if prompt not in names:
            names[prompt] = _name(call, prompt, history) or f"agent-{len(agents) + 1}"
        agent = agents.setdefault(names[prompt], Seen(names[prompt]))
        agent.prompts = list(dict.fromkeys([*agent.prompts, prompt]))
        agent.models = list(dict.fromkeys([*agent.models, request.model]))
        agent.tools |= {tool["name"]: convert(tool, Tool) for tool in history.content(request.tools) or []}
        if call.reply:
            # A text that is asked again in another conversation gets the same steps again.
            first_asked_in = conversations.setdefault((agent.name, request.text), request.conversation)
            if first_asked_in == request.conversation:
                agent.replies.setdefault(request.text, []).append(_step(history.content(call.reply.reply)))
    for agent in agents.values():
        others = [prompt for other in agents.values() if other is not agent for prompt in other.prompts]
        agent.match = distinguishing(agent.prompts, others)
    return list(agents.values())


def distinguishing(texts: list[str], others: list[str]) -> str | None:
    """A short piece that all `texts` have and no `others` do; failing that, the longest piece that they all have."""
    sentences = [part.strip(" .\t") for part in re.split(r"(?<=[.!?])\s+|\n", texts[0])]
    pieces = [part[:size].strip() for size in (_MATCH_LENGTH, None) for part in sentences if part]
    common = [piece for piece in [*pieces, texts[0].strip()] if piece and all(piece in text for text in texts)]
    unique = (piece for piece in common if not any(piece in other for other in others))
    return next(unique, None) or max(common, key=len, default=None)


def _name(asking: ModelCall, prompt: str, history: History) -> str | None:
    if asking.event.agent != "main" or not prompt.strip():  # It is named in its URL, or has nothing to be named by.
        return asking.event.agent
    messages = history.content_list(asking.request.messages)
    targets = [tool_target(call["name"], call["args"]) for message in messages for call in message.get("calls", [])]
    matches = (re.search(pattern, prompt) for pattern in _NAMES)
    spelt = [match[1] for match in matches if match]
    for name in [*spelt, *reversed(targets)]:
        if slug := re.sub(r"\W+", "-", (name or "").lower()).strip("-"):
            return slug
    return None


def _step(reply: dict[str, Any]) -> Any:
    calls = reply.get("calls") or reply.get("hosted")
    if not calls:
        return reply.get("text", "")
    call = calls[0]
    step = {"call": call["name"]}
    if call["args"]:
        step["args"] = call["args"]
    if reply.get("text"):
        step["say"] = reply["text"]
    return step
