"""How frameworks spell the passing of control from one agent to another."""

import re

from scrimmage.history.events import Event

_TOOL = re.compile(r"(?:transfer|handoff|hand_off|delegate)_?(?:back_|work_)?_?to_?(.+)", re.IGNORECASE)
_TARGET_ARGUMENTS = ("agent_name", "coworker", "to_agent", "agent", "to")


def handoff_target(event: Event) -> str | None:
    """Whom control goes to, as the team spells it; None if the event is no hand-off."""
    if event.type == "agent.handoff":
        return str(event.data.get("to", "another agent"))
    if event.type != "tool.called" or not (named := _TOOL.fullmatch(str(event.data.get("tool")))):
        return None
    args = event.data.get("args")
    if named[1].lower() in ("agent", "coworker") and isinstance(args, dict):
        return next((str(args[key]) for key in _TARGET_ARGUMENTS if key in args), named[1])
    return named[1]
