"""Quadracode's triggers: a reviewer's verdict, which rejects work unless its exhaustion mode is NONE."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrimmage.history.payloads.work import ReviewApproved, ReviewRejected
from scrimmage.spec import SpecError, parse_text, to_data

MODE = "exhaustion_mode"
_FIELDS = {MODE, "cycle_iteration"}


def stated_mode(value: Any) -> str | None:
    """None for each way of saying that nothing was exhausted."""
    mode = str(value).strip()
    return None if mode.lower() in ("none", "") else mode


def verdict_of(data: Mapping[str, Any]) -> str | None:
    """The type of the review that these fields amount to, if they are a trigger's."""
    if not data.keys() >= _FIELDS:
        return None
    return ReviewRejected.TYPE if stated_mode(data[MODE]) else ReviewApproved.TYPE


def trigger_in(text: str) -> dict[str, Any] | None:
    """Its fields, if the message is one: JSON or YAML, perhaps in a code fence."""
    if not all(field in text for field in _FIELDS):
        return None
    # The whole text first, since a rationale may quote a code fence of its own.
    for candidate in [text, *re.findall(r"```\w*\s*\n(.*?)```", text, re.DOTALL)]:
        with suppress(SpecError, ValueError):
            [document] = parse_text(candidate, "a message")
            data = to_data(document)
            if isinstance(data, dict) and verdict_of(data):
                return data
    return None
