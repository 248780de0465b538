"""The system prompt of an agent on a roster."""

from collections.abc import Mapping

from scrimmage.checks.permissions import template_of
from scrimmage.scenario.agents import Agent, Role
from scrimmage.spec import dump

_TEAM = (
    "The team coordinates through the board's tools. You are woken once for each message that reaches you. "
    "Do what it asks, then end your turn with a short reply. Do not wait or poll: you will be woken again."
)
_TEMPLATES = {
    "planner": "You lead, and neither build nor review. Break the goal into tasks with create_task. Use assign_task "
    "to give ready tasks to builders, and request_review to give submitted ones to reviewers. "
    "Call claim_done when the goal is met.",
    "builder": "You build. Call claim_task before you start on a task, and submit_task when it is finished. "
    "If you cannot finish it, call release_task. If a review rejects it, act on the feedback.",
    "reviewer": "You review, and change nothing. Check submitted work against its task, then call review_task. "
    "A rejection must say what to change.",
}


def briefing(name: str, agent: Agent, roles: Mapping[str, Role], goal: str | None) -> str:
    role = agent.role_for(name) or ""
    own = roles.get(role)
    parts = [
        f"You are {name}, and your role in a team of agents is {role}. {_TEAM}",
        _TEMPLATES.get(template_of(role, {role: dump(own)} if own is not None else {}) or ""),
        own and own.prompt,
        own and own.allow is not None and f"Call only these tools: {', '.join(own.allow)}.",
        own and own.deny and f"Never call these tools: {', '.join(own.deny)}.",
        agent.prompt,
        goal and f"The team's goal: {goal}",
    ]
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)
