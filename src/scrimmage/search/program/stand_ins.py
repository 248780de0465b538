"""Gives a team what it needs of the world, where its scenario says nothing."""

import re

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.history.payloads.models import ToolReturned
from scrimmage.history.payloads.user import user_left
from scrimmage.history.views import exited_with_error, model_calls
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import HttpAnswer

_KEY = re.compile(r"\b[A-Z][A-Z0-9_]*_(?:KEY|TOKEN|SECRET)\b")
_KEY_IN_ANY_CASE = re.compile(r"\b[a-z][a-z0-9_]*_(?:key|token|secret)\b(?=\s+field required)", re.IGNORECASE)
"""As pydantic's settings name one."""
_LACK = re.compile(
    r"KeyError|missing|required?|not (set|found|provided|defined|configured)|did not find|\bunset|\bset (the|it|your)"
    r"|must (be )?(set|provide|specify)|please (set|provide|add|export)|\bno \w*.?(api.)?(key|token)|environment var",
    re.IGNORECASE,
)
_LAST_LINES = 40


def with_stand_ins(scenario: Scenario) -> Scenario:
    """Its own addresses and answers come first."""
    if scenario.stands_in_for_all:
        return scenario
    outside = dict(scenario.outside or {})
    own = outside.get("*", [])
    if all(answer.when or answer.times or answer.python for answer in own):  # Any other would become a sequence's.
        outside["*"] = [*own, HttpAnswer(from_="improvise")]
    return replace(scenario, outside=outside)


def missing_variables(history: History) -> list[str]:
    """The keys and tokens for whose lack the program, or one of its tools, says that it failed."""
    complaints = [returned.result for returned in ToolReturned.all(history) if returned.is_error]
    has_failed = exited_with_error(history) and not user_left(history)
    if has_failed or not model_calls(history):  # Some give up at once, and exit with 0.
        complaints += [history.output("main", stream) for stream in ("stderr", "stdout")]
    return list(dict.fromkeys(name for complaint in complaints for name in _lacking(complaint)))


def _lacking(complaint: str) -> list[str]:
    lines = complaint.splitlines()[-_LAST_LINES:]
    names = [name.upper() for name in _KEY_IN_ANY_CASE.findall("\n".join(lines))]
    for place, line in enumerate(lines):
        if _LACK.search(" ".join(lines[max(place - 1, 0) : place + 2])):
            names += _KEY.findall(line)
    return names
