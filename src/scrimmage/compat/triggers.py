"""Quadracode's triggers: a reviewer's verdict, which rejects work unless its exhaustion mode is NONE."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from scrimmage.history.payloads.work import ReviewApproved, ReviewRejected
from scrimmage.spec import SpecError, parse_text, to_data

MODE = "exhaustion_mode"
ENUM = "ExhaustionMode"
"""Python prints a mode as `ExhaustionMode.NONE`, or as `<ExhaustionMode.NONE: 'none'>`."""

_FIELDS = {MODE, "cycle_iteration"}
_FENCED = re.compile(r"```(?:\w*\s*\n|\w*[ \t]*(?=\{))(.*?)```", re.DOTALL)
_YAML_LINES = re.compile(r"(?:^\w+:.*\n?(?:^[ -].*\n?)*)+", re.MULTILINE)


def stated_mode(value: Any) -> str | None:
    """None for each way of saying that nothing was exhausted."""
    mode = str(value).strip()
    if member := re.match(rf"<?{ENUM}\.(\w+)", mode, re.IGNORECASE):
        mode = member[1]
    return None if mode.lower() in ("none", "") else mode


def verdict_of(data: Mapping[str, Any]) -> str | None:
    """The type of the review that these fields amount to, if they are a trigger's."""
    if not data.keys() >= _FIELDS:
        return None
    return ReviewRejected.TYPE if stated_mode(data[MODE]) else ReviewApproved.TYPE


def trigger_in(text: str) -> dict[str, Any] | None:
    """Its fields, if the message holds one: JSON or YAML, perhaps in a code fence or amid prose."""
    if not all(field in text for field in _FIELDS):
        return None
    # The whole text first, since a rationale may quote a code fence of its own.
    for candidate in chain([text], _FENCED.findall(text), _json_objects(text), _YAML_LINES.findall(text)):
        with suppress(SpecError, ValueError):
            [document] = parse_text(candidate, "a message")
            data = to_data(document)
            if isinstance(data, dict) and verdict_of(data):
                return data
    return None


def _json_objects(text: str) -> Iterator[str]:
    """The outermost only: a trigger inside other data, such as a dump of the team's state, is no new verdict."""
    end = 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                _, end = json.JSONDecoder().raw_decode(text, opening.start())
                yield text[opening.start() : end]
