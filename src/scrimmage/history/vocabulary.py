"""The types of event that Scrimmage knows, by who writes them. They follow from the payloads.

Those that need every area of payloads are functions, since most runs never ask.
"""

from functools import cache
from importlib import import_module

from scrimmage.history.payload import Payload
from scrimmage.history.payloads.team import ActionRefused, AgentHandoff, MessageRead, MessageSent
from scrimmage.history.payloads.work import DoneClaimed, StateChanged, VerifyFailed, VerifyPassed
from scrimmage.history.tasks import STATE_AFTER

TASK_FAILED = "task.failed"
"""Only a team writes it, and none of its fields is read."""

_OWN_AREAS = ("run", "exchange", "stack", "user", "state", "traces", "flags", "improvised", "watched")
_WORK = {*STATE_AFTER, DoneClaimed.TYPE}

VERIFY = {VerifyPassed.TYPE, VerifyFailed.TYPE}
TRACE = {*_WORK, StateChanged.TYPE, MessageSent.TYPE, MessageRead.TYPE, ActionRefused.TYPE}
"""A span's event with one of these names is that event."""


def payloads() -> dict[str, type[Payload]]:
    """Every payload, by its type."""
    return _payloads_in(*_OWN_AREAS, "models", "outside", "work", "team", "board")


def is_known(type: str) -> bool:
    return type in payloads() or type == TASK_FAILED


def own_types() -> set[str]:
    """Scrimmage's own doings and sightings, which it records whenever they happen."""
    return {*_payloads_in(*_OWN_AREAS), ActionRefused.TYPE}


def gateway_types() -> set[str]:
    return set(_payloads_in("models"))


def outside_types(channel: str) -> set[str]:
    return {type for type in _payloads_in("outside") if type.startswith(f"{channel}.")}


def board_types() -> set[str]:
    return {*_WORK, *_payloads_in("board", "team")} - {AgentHandoff.TYPE}


@cache
def _payloads_in(*areas: str) -> dict[str, type[Payload]]:
    modules = [import_module(f"scrimmage.history.payloads.{area}") for area in areas]
    classes = [value for module in modules for value in vars(module).values() if isinstance(value, type)]
    return {kind.TYPE: kind for kind in classes if issubclass(kind, Payload) and hasattr(kind, "TYPE")}
