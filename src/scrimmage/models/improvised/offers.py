"""What each tool of a request is for."""

import re
from typing import Any, Literal, NamedTuple

from scrimmage.history.handoffs import tool_target
from scrimmage.models.improvised.harmless import RUNS, kind_of
from scrimmage.models.improvised.mentions import names_an_agent
from scrimmage.models.improvised.verdicts import spaced
from scrimmage.wire.model import Prompt, Tool

Purpose = Literal["work", "handoff", "delegation", "answer", "finish"]
"""Work comes back from a delegation, and not from a hand-off. A tool that finishes may carry no answer."""

_ANSWERS = re.compile(
    r"final (result|answer|output|response)( .*)?|(submit|give|provide|return) (final )?(answer|result|response)|"
    r"set model response|structured ?output|attempt completion|json tool call|json|generate response"
)
_FINISHES = re.compile(
    r"finish|done|terminate|stop|exit loop|end (conversation|chat|turn)|(complete|finish) task|"
    r"(task|research|work) (is )?(completed?|done|finished)"
)
_OF_THE_TASK = re.compile(r"\b(task|conversation|chat|interaction|turn|loop|request|answer|done|finished|completed?)\b")
_HANDS_OFF = re.compile(r"hand ?off|(transfer|hand ?off|hand ?over|switch|route) (back )?to (agent|member)")
_DELEGATES = re.compile(
    r"(delegate|ask|assign|forward|transfer|consult|call|invoke|run|spawn|send message)\b.*|task|agent"
)
_SAYS_SO = re.compile(r"\bdelegat\w+ .{0,60}\b(sub-?)?agents?\b", re.IGNORECASE)
_BRIEFING = re.compile(
    r"(\w+ )?(reason|reasoning|message|task|context|question|query|request|input|instructions?|description|prompt|"
    r"summary|notes?|objective|topic|output|information|additional args|background|model)"
)
_OF_AGENTS = re.compile(r"\b(agents?|hand ?off|assistant|specialist|conversation|co ?workers?)\b")
_OF_THINGS = re.compile(r"\b(accounts?|savings|checking|bank|wallet|funds?|money|balance|files?|bucket|server|phone)\b")
_ACTS = re.compile(
    r"(send|delete|remove|drop|write|edit|create|update|run|exec\w*|bash|shell|post|pay|transfer|book|buy|sell|order|"
    r"deploy|kill|stop|start|restart|cancel|refund|charge|publish|save|upload|move|set|add|insert|make|place|wire)\b"
)
_ROUTES = re.compile(r"(route|router|select|choose|pick|next)\b")
_PLUGIN = re.compile(r"^hand_?offs?[-.]", re.IGNORECASE)
_PERSON = re.compile(r"\b(user|human|customer|person)$")


class Offer(NamedTuple):
    tool: Tool
    purpose: Purpose

    @property
    def name(self) -> str:
        return self.tool.name

    @property
    def about(self) -> str:
        return f"{self.tool.name}\n{self.tool.description}"

    @property
    def passes_work(self) -> bool:
        return self.purpose in ("handoff", "delegation")

    @property
    def is_understood(self) -> bool:
        """Not one that stands for other tools, or that takes text in a language of its own."""
        tool = self.tool
        if tool.freeform:
            return not re.search(r"\b(patch|grammar)\b", spaced(self.about))
        return not (tool.builtin and tool.name in ("mcp", "computer_use"))

    @property
    def is_to_the_user(self) -> bool:
        return self.purpose == "handoff" and bool(_PERSON.search(spaced(self.name)))


def purpose_of(tool: Tool, prompt: Prompt) -> Purpose:
    """In doubt it is work."""
    bare = _PLUGIN.sub("", tool.name)
    name = spaced(bare)
    fields = fields_of(tool)
    if tool.builtin or tool.freeform:
        return "work"
    is_said_to_be = name in ("submit", "answer", "respond") and "final" in tool.description.lower()
    if _ANSWERS.fullmatch(name) or is_said_to_be or (_is_a_form(tool, prompt) and not _FINISHES.fullmatch(name)):
        return "answer"
    if _FINISHES.fullmatch(name) and not any(map(_points_at_something, fields)):
        return "finish" if not tool.description or _OF_THE_TASK.search(spaced(tool.description)) else "work"
    has_target = any(map(names_an_agent, fields))
    if has_target and name in ("task", "agent"):  # A coding agent's has many further settings.
        return "delegation"
    if not takes_only_a_briefing(tool):
        return "work"
    if tool_target(bare, None) or _HANDS_OFF.fullmatch(name):
        words = spaced(f"{tool.name} {tool.description}")
        if _OF_THINGS.search(words) and not (has_target or _OF_AGENTS.search(words)):
            return "work"
        return "delegation" if name.startswith("delegate") else "handoff"
    if has_target and prompt.must_call == tool.name and _ROUTES.match(name):
        return "answer"
    if has_target and len(fields) > 1 and _DELEGATES.fullmatch(name):
        return "delegation"
    if fields and not has_target and not _ACTS.match(name) and _is_an_agent(tool, prompt):
        return "delegation"
    return "work"


def takes_only_a_briefing(tool: Tool) -> bool:
    return all(names_an_agent(field) or _BRIEFING.fullmatch(spaced(field)) for field in fields_of(tool))


def fields_of(tool: Tool) -> dict[str, Any]:
    fields = tool.parameters.get("properties") if isinstance(tool.parameters, dict) else None
    return fields if isinstance(fields, dict) else {}


def _points_at_something(field: str) -> bool:
    """As in terminate(instance_id)."""
    return bool(re.search(r"\b(p?ids?|name|process|instance|service|job)$", spaced(field)) or kind_of(field, "", ""))


def _is_a_form(tool: Tool, prompt: Prompt) -> bool:
    """Frameworks take structured output as the forced call of a tool that has the name of a class."""
    if not prompt.must_call or not re.fullmatch(r"[A-Z][A-Za-z0-9]*", tool.name) or _ACTS.match(spaced(tool.name)):
        return False
    if prompt.must_call != tool.name and sum(other.name[:1].isupper() for other in prompt.tools) > 1:
        return False
    kinds = [kind_of(field, "", "") for field in fields_of(tool)]
    return bool(kinds) and not any(kind and kind.name in RUNS for kind in kinds)


def _is_an_agent(tool: Tool, prompt: Prompt) -> bool:
    name = spaced(tool.name)
    if name.startswith("delegate ") or name.endswith(" agent") or _SAYS_SO.match(tool.description):
        return True
    told = re.search(rf"\b{re.escape(tool.name)}\W{{1,6}}(delegat.*)", prompt.system, re.IGNORECASE)
    return bool(told and _SAYS_SO.match(told[1]))
