"""A small agent that speaks Chat Completions. It fills a roster's `builtin` places, and works alone as well."""

from scrimmage.agent.budget import Budget
from scrimmage.agent.loop import Agent
from scrimmage.agent.records import AgentError, Approval, Reply, ToolCall, Usage
from scrimmage.agent.skills import skill_tools
from scrimmage.agent.tools import Tool, ToolError
from scrimmage.agent.workspace import workspace_tools

__all__ = [
    "Agent",
    "AgentError",
    "Approval",
    "Budget",
    "Reply",
    "Tool",
    "ToolCall",
    "ToolError",
    "Usage",
    "skill_tools",
    "workspace_tools",
]
