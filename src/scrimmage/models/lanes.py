"""Tells a coding agent's own turns from its housekeeping and its subagents."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from scrimmage.scenario.script import Lane
from scrimmage.wire.model import Prompt
from scrimmage.wire.schemas import example

_CLIENTS = {"claude-cli": "claude", "codex": "codex", "geminicli": "gemini", "opencode": "opencode"}
_SUBAGENT_HEADERS = ("x-claude-code-agent-id", "x-openai-subagent", "x-parent-session-id")
_OPENING_CHORES = ("You are a title generator",)


@lru_cache(maxsize=64)
def client_of(user_agent: str) -> str | None:
    return next((client for start, client in _CLIENTS.items() if user_agent.lower().startswith(start)), None)


def lane_of(prompt: Prompt, headers: Mapping[str, str], uses_tools: bool) -> Lane:
    """For a coding agent's request. `uses_tools` says that the agent has offered tools before."""
    tools = prompt.tools
    if client_of(headers.get("user-agent", "")) == "gemini":  # Its own search and fetch tools each ask a model.
        tools = [tool for tool in tools if not tool.hosted]
    if not tools:  # One that was started with no tools offers none in its own turns either.
        chore = uses_tools or prompt.schema is not None or prompt.system.startswith(_OPENING_CHORES)
        return "side" if chore else "main"
    if any(name in headers for name in _SUBAGENT_HEADERS):
        return "subagent"
    # Gemini CLI marks its subagents only by the tool with which they report back.
    return "subagent" if any(tool.name == "complete_task" for tool in prompt.tools) else "main"


def stock_step(prompt: Prompt, lane: Lane) -> dict[str, Any]:
    """The least that lets a coding agent go on, for a side call or a subagent that the script does not answer."""
    for tool in prompt.tools if lane == "subagent" else ():
        if tool.name == "complete_task":
            return {"call": tool.name, "args": example(tool.parameters)}
    return {"say": "Done." if prompt.schema is None else example(prompt.schema)}
