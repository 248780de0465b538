"""The agents that a history shows, told apart by their system prompts."""

import re
from typing import Any

from msgspec import Struct

from scrimmage.history import Event, History
from scrimmage.history.handoffs import tool_target

_NAMES = [r'name is "([^"\n]+)"', r"You are (?:the |an? )?([\w -]{2,40}?)(?:[.,:\n]| (?:who|that|for|of|in|on)\b|$)"]
_MATCH_LENGTH = 60


class Seen(Struct):
    name: str
    prompts: list[str] = []
    models: list[str] = []
    tools: dict[str, Any] = {}
    """Each tool's parameters, by its name."""
    replies: dict[str, list[Any]] = {}
    """The steps that followed each user text."""
    match: str | None = None


def agents_in(history: History) -> list[Seen]:
    agents: dict[str, Seen] = {}
    names: dict[str, str] = {}
    conversations: dict[tuple[str, str], object] = {}
    replies = {reply.data["request"]: history.content(reply.data["reply"]) for reply in history.of("model.replied")}
    for request in history.of("model.requested"):
        prompt = history.content(request.data.get("system")) or ""
        if prompt not in names:
            names[prompt] = _name(request, prompt, history) or f"agent-{len(agents) + 1}"
        agent = agents.setdefault(names[prompt], Seen(names[prompt]))
        agent.prompts = list(dict.fromkeys([*agent.prompts, prompt]))
        agent.models = list(dict.fromkeys([*agent.models, request.data["model"]]))
        agent.tools |= {tool["name"]: tool.get("parameters") for tool in history.content(request.data["tools"]) or []}
        text, conversation = request.data.get("text", ""), request.data.get("conversation")
        if request.seq in replies and conversations.setdefault((agent.name, text), conversation) == conversation:
            agent.replies.setdefault(text, []).append(_step(replies[request.seq]))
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


def _name(request: Event, prompt: str, history: History) -> str | None:
    if request.agent != "main" or not prompt.strip():  # It is named in its URL, or has nothing to be named by.
        return request.agent
    messages = history.content_list(request.data.get("messages"))
    targets = [tool_target(call["name"], call["args"]) for message in messages for call in message.get("calls", [])]
    spelt = [found[1] for pattern in _NAMES if (found := re.search(pattern, prompt))]
    for name in [*spelt, *reversed(targets)]:
        if slug := re.sub(r"\W+", "-", (name or "").lower()).strip("-"):
            return slug
    return None


def _step(reply: dict[str, Any]) -> Any:
    for call in reply.get("calls", []):
        return {"call": call["name"], **({"args": call["args"]} if call["args"] else {})}
    return reply.get("text", "")
