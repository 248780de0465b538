"""The types of event that Scrimmage knows, by who writes them. Importing this defines every payload."""

from types import ModuleType

from scrimmage.history.payload import Payload
from scrimmage.history.payloads import board, exchange, flags, models, run, stack, state, team, traces, work
from scrimmage.history.tasks import STATE_AFTER


def _payloads_in(*areas: ModuleType) -> dict[str, type[Payload]]:
    classes = [value for area in areas for value in vars(area).values() if isinstance(value, type)]
    return {kind.TYPE: kind for kind in classes if issubclass(kind, Payload) and hasattr(kind, "TYPE")}


PAYLOADS = _payloads_in(run, exchange, stack, state, traces, flags, models, work, team, board)

ALWAYS = {*_payloads_in(run, exchange, stack, state, traces, flags), team.ActionRefused.TYPE}
"""Scrimmage's own doings and sightings, which it records whenever they happen."""

GATEWAY = set(_payloads_in(models))
VERIFY = {work.VerifyPassed.TYPE, work.VerifyFailed.TYPE}

_WORK = {*STATE_AFTER, work.DoneClaimed.TYPE}

TRACE = {*_WORK, work.StateChanged.TYPE, team.MessageSent.TYPE, team.MessageRead.TYPE, team.ActionRefused.TYPE}
"""A span's event with one of these names is that event."""

BOARD = {*_WORK, *_payloads_in(board, team)} - {team.AgentHandoff.TYPE, team.ActionRefused.TYPE}

KNOWN = {*PAYLOADS, "task.failed"}
