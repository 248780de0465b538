"""A model's replies as the team's events."""

import json
from typing import Any

from scrimmage.history import Event, Log
from scrimmage.history.evidence import key_of
from scrimmage.history.matching import named
from scrimmage.history.payloads.models import ModelReplied, ModelRequested
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.mapping import Report, merged, reports

_TEXT_START = 1000


def map_replies(sources: list[EventSource], log: Log) -> None:
    """From now on, each reply that a source fits is followed by its events."""
    side_requests: set[int | None] = set()

    def note_lane(event: Event) -> None:
        if event.type == ModelRequested.TYPE and ModelRequested.of(event).lane == "side":
            side_requests.add(event.seq)

    def read(event: Event, text: str) -> None:
        if ModelReplied.of(event).request not in side_requests:  # A title or a summary is not the agent's word.
            for report in merged(_reports(source, event.agent, text, log) for source in sources):
                report.add_to(log, "reply")

    log.watch(note_lane, needs=ModelRequested.TYPE)
    log.reply_readers.append(read)


def _reports(source: EventSource, agent: str | None, text: str, log: Log) -> list[Report]:
    pattern = source.reply
    assert pattern is not None
    if not (named(pattern.agent, agent) and pattern.fits_text(text)):
        return []
    log.used.add(key_of("reply", pattern))
    fields = _json_in(text)
    if "agent" not in source.fields.values():  # In a reply, that field names whoever is to go next.
        fields = {key: value for key, value in fields.items() if key.lower() != "agent"}
    groups = pattern.text.groups(text, log.secrets) if pattern.text else {}
    record = {"text": log.secrets.cut(text, _TEXT_START), **fields, **groups}
    return reports(source, source.event, record, agent)


def _json_in(text: str) -> dict[str, Any]:
    """The object that a reply is or holds, as in a code block."""
    try:
        found, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return {}
    return dict(found)
