"""How frameworks spell the passing of control from one agent to another."""

import re

from scrimmage.history.events import Event

_TOOL = re.compile(r"(?:transfer|handoff|hand_off|delegate)_?(?:back_|work_)?_?to_?(.+)", re.IGNORECASE)
_TARGET_ARGUMENTS = ("agent_name", "coworker", "to_agent", "agent", "to")


def handoff_target(event: Event) -> str | None:
    """Whom control goes to, as the team spells it; None if the event is no hand-off."""
    if event.type == "agent.handoff":
        return str(event.data.get("to", "another agent"))
    return tool_target(str(event.data.get("tool")), event.data.get("args")) if event.type == "tool.called" else None


def tool_target(tool: str, args: object) -> str | None:
    """Whom a call of this tool hands control to, if it is that kind of tool."""
    if not (named := _TOOL.fullmatch(tool)):
        return None
    if named[1].lower() in ("agent", "coworker") and isinstance(args, dict):
        return next((str(args[key]) for key in _TARGET_ARGUMENTS if key in args), named[1])
    return named[1]
