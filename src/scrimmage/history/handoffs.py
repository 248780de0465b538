"""How frameworks spell the passing of control from one agent to another."""

import re

from msgspec import Struct

from scrimmage.history.events import Event
from scrimmage.history.history import History, view
from scrimmage.history.payloads.models import ToolCalled
from scrimmage.history.payloads.team import AgentHandoff

_TOOL = re.compile(r"(?:transfer|handoff|hand_off|delegate)_?(?:back_|work_)?_?to_?(.+)", re.IGNORECASE)
_TARGET_ARGUMENTS = ("agent_name", "coworker", "to_agent", "agent", "to")


class Handoff(Struct, frozen=True, gc=False):
    event: Event
    """A `tool.called` or an `agent.handoff`."""
    target: str
    """Whom control goes to, as the team spells it."""


@view
def handoffs(history: History) -> list[Handoff]:
    found = [Handoff(event, handoff.to or "another agent") for event, handoff in AgentHandoff.each(history)]
    tools = {call.tool for call in ToolCalled.all(history)}
    if any(map(_TOOL.fullmatch, tools)):
        for event, call in ToolCalled.each(history):
            target = tool_target(call.tool, call.args)
            if target and not (call.cut or call.hosted):
                found.append(Handoff(event, target))
    return sorted(found, key=lambda handoff: handoff.event.seq)


def tool_target(tool: str, args: object) -> str | None:
    """Whom a call of this tool hands control to, if it is that kind of tool."""
    named = _TOOL.fullmatch(tool)
    if named is None:
        return None
    if named[1].lower() in ("agent", "coworker") and isinstance(args, dict):
        return next((str(args[key]) for key in _TARGET_ARGUMENTS if key in args), named[1])
    return named[1]
