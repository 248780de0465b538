"""Which tools the model may call. With no sandbox, a guess at a tool's purpose is not enough."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from scrimmage.models.improvised.harmless import RUNS, kind_of
from scrimmage.models.improvised.offers import Offer, fields_of, takes_only_a_briefing
from scrimmage.models.improvised.verdicts import spaced

_EFFECTS = (
    "send|delete|remove|drop|write|edit|create|update|run|execute|post|pay|book|buy|sell|order|deploy|kill|restart|"
    "cancel|refund|charge|publish|save|upload|move|insert|place|wire|notify|email|mail|page|alert|donate|withdraw|"
    "deposit|commit|push|merge|store|shut|terminate|wipe|purge|erase|destroy|reset|disable|suspend|issue|process|"
    "schedule"
)
_ACTS_ON = re.compile(rf"(?:{_EFFECTS}) ")
_SAYS_IT_ACTS = re.compile(rf"(?:^|[.;,:] |\b(?:and|then|also|will|it) )(?:{_EFFECTS})(?:e?s)? ", re.IGNORECASE)
_OF_AGENTS = re.compile(r"\b((sub ?)?agents?|assistants?|hand(s|ing)? ?(off|over)|co ?workers?|delegat\w+|control)\b")
_OF_PEOPLE = re.compile(r"\b(humans?|operator|live|staff)\b")
_TO_SOMEONE = re.compile(r"^delegate (work |task )?to | agent$")
_PASSING = re.compile(
    r"((delegate|ask|assign|forward|transfer|consult|call|invoke|run|spawn|send|to|work|tasks?|question|message|"
    r"(sub ?)?agents?|co ?workers?|members?)( |$))+"
)


class Permission(NamedTuple):
    sandboxed: bool = True
    allowed: Sequence[str] = ()
    """Globs, for the names of tools that may be called without a sandbox."""

    def covers(self, offer: Offer) -> bool:
        return offer.tool.hosted or self.allows(offer.name) or _has_no_effect(offer)

    def allows(self, tool: str) -> bool:
        return self.sandboxed or any(fnmatchcase(tool, glob) for glob in self.allowed)


def _has_no_effect(offer: Offer) -> bool:
    name = spaced(offer.name)
    if offer.purpose == "work" or (_ACTS_ON.match(name) and not _PASSING.fullmatch(name)):
        return False
    return _only_passes_work(offer) if offer.passes_work else _only_ends(offer)


def _only_passes_work(offer: Offer) -> bool:
    """What the other agent does is often described too, so an effect in the description tells nothing."""
    tool = offer.tool
    name = spaced(offer.name)
    kinds = [kind_of(field, "", offer.name) for field in fields_of(tool)]
    if _OF_PEOPLE.search(name) or not takes_only_a_briefing(tool) or any(one and one.name in RUNS for one in kinds):
        return False
    speaks_of_agents = bool(_OF_AGENTS.search(spaced(offer.about)))
    if offer.purpose == "handoff":
        return speaks_of_agents or not _SAYS_IT_ACTS.search(tool.description)
    if _PASSING.fullmatch(name):
        return speaks_of_agents
    passes_on_a_thing = _PASSING.match(name) and not _TO_SOMEONE.search(name)  # As assign_ticket does.
    return not passes_on_a_thing


def _only_ends(offer: Offer) -> bool:
    description = offer.tool.description
    name = spaced(offer.name)
    if name.startswith("submit") and "final" not in offer.about.lower():  # Somebody may be there to take it.
        return False
    if name in ("stop", "terminate") and not description:
        return False
    return not _SAYS_IT_ACTS.search(description)
