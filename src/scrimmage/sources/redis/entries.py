"""A stream's entries as events: an envelope is a message, and an entry that names a type is that event."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from scrimmage.compat.triggers import trigger_in, verdict_of
from scrimmage.history import Log
from scrimmage.history.evidence import key_of
from scrimmage.history.payloads.team import MessageRead, MessageSent
from scrimmage.history.payloads.work import DoneClaimed, ReviewRejected, TaskSubmitted
from scrimmage.history.tasks import REVIEWS
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.mapping import Report, as_written, lookup, merged, renamed, report_of, taken
from scrimmage.sources.redis.commands import Change, Id
from scrimmage.sources.redis.dumps import Dumps

MAX_UNREAD = 10_000
"""Per stream. It bounds the memory that a mailbox takes when nobody ever empties it."""

_ENVELOPE = {"agent": "sender", "to": "recipient", "text": "message", "task": "task"}
_TEXT_FIELDS = {TaskSubmitted.TYPE: "summary", DoneClaimed.TYPE: "summary", **dict.fromkeys(REVIEWS, "feedback")}
"""Where an event that is made of a message has the message's text."""


class Entries:
    """Those of one database. Each is logged once, however many of `sources` follow its stream."""

    def __init__(self, sources: list[EventSource], log: Log, dumps: Dumps, counts: Counter[str]) -> None:
        """`counts` numbers each stream's entries. Databases share it, so that no two messages get one id."""
        self.sources = sources
        self._log = log
        self._dumps = dumps
        self._counts = counts
        self._unread: dict[str, dict[Id, tuple[str, str]]] = defaultdict(dict)
        self._warned: set[str] = set()
        self._used: list[EventSource] = []

    def follows(self, stream: str) -> bool:
        return any(_follows(source, stream) for source in self.sources)

    def added(self, stream: str, id: Id | None, fields: dict[str, str]) -> None:
        entry = "{}-{}".format(*id) if id else None
        self._dumps.add(stream, entry, fields)
        self._counts[stream] += 1
        name = f"{stream}#{self._counts[stream]}"
        readings = []
        for source in self.sources:
            if _follows(source, stream):
                reports = entry_events(source, fields, name, {"stream": stream, "entry": entry})
                if reports is not None:
                    readings.append(reports)
                    self._note_use(source)
        for report in merged(readings):
            report.add_to(self._log, "redis")
            if id and report.type == MessageSent.TYPE and report.data.get("id") == name:
                unread = self._unread[stream]
                unread[id] = name, report.data["to"]
                if len(unread) > MAX_UNREAD:
                    del unread[next(iter(unread))]
        if not readings and stream not in self._warned:
            self._warned.add(stream)
            self._log.warn(f"{name} is no message and names no event; set `type` or `fields`, or narrow `streams`")

    def handled(self, change: Change) -> None:
        unread = self._unread.get(change.stream, {})
        ids = change.ids
        if change.kind == "read up to" and ids:
            ids = list(takewhile(lambda id: id <= change.ids[0], unread))
        for id in ids:
            if id in unread:
                name, recipient = unread.pop(id)
                self._log.write(MessageRead(name), source="redis", agent=recipient)

    def broken(self, message: str) -> None:
        self._log.fail("streams", message)

    def _note_use(self, source: EventSource) -> None:
        """The history cannot show it where the source drops all that it reads."""
        if source not in self._used:
            self._used.append(source)
            self._log.used.add(key_of("redis", source.streams))


def _follows(source: EventSource, stream: str) -> bool:
    return any(stream == glob or fnmatchcase(stream, glob) for glob in source.streams or ["*"])


def entry_events(
    source: EventSource, fields: dict[str, str], id: str, place: Mapping[str, Any] = {}
) -> list[Report] | None:
    """None if the entry is no message and names no event. Each event gets the fields of `place`.

    The fields of a JSON `payload` count as the entry's own. One that is not JSON stays text.
    """
    record: dict[str, Any] = dict(fields)
    with suppress(KeyError, ValueError, RecursionError):
        record["payload"] = json.loads(fields["payload"], parse_constant=lambda name: None)
    payload = record.get("payload")
    flat = payload | record if isinstance(payload, dict) else record
    message = _message(source, record, flat, id)
    # A message's payload may have a `type` of its own, which is not an event's.
    named = _named_event(source, record if message else flat, flat)
    written = [replace(report, data={**report.data, **place}) for report in (message, named) if report]
    if not written:
        return None
    written = taken(source, written)
    if message and written:
        return _of_message(source, written, flat, place)
    return [event for report in written for event in renamed(source, report)]


def _message(source: EventSource, record: dict[str, Any], flat: dict[str, Any], id: str) -> Report | None:
    sender, to, text, task = (
        lookup(flat, source.fields.get(ours, theirs)) or lookup(flat, theirs) for ours, theirs in _ENVELOPE.items()
    )
    sender = sender or source.agent
    if not (sender and to) or text is None or isinstance(to, dict | list):
        return None
    data = record | MessageSent(id, str(to), str(text)).to_data()
    data = {key: value for key, value in data.items() if key not in ("sender", "recipient", "message")}
    message = Report(MessageSent.TYPE, str(sender), str(task) if task else source.task, data)
    return message.with_constants(source.set) if source.set else message


def _named_event(source: EventSource, searched: dict[str, Any], flat: dict[str, Any]) -> Report | None:
    for field in (source.type, "event"):
        if lookup(searched, field):
            with suppress(ValueError):
                sender = lookup(flat, "sender")
                agent = sender if isinstance(sender, str) and sender else source.agent
                return as_written(replace(source, type=field, agent=agent), flat)
    return None


def _of_message(
    source: EventSource, written: list[Report], flat: dict[str, Any], place: Mapping[str, Any]
) -> list[Report]:
    """`written` starts with the message. Whatever else it becomes has its sender, its recipient and its text."""
    message = written[0]
    text = message.data["text"]
    events = [event for report in written for event in renamed(source, report)]
    if trigger := trigger_in(text):
        data = ReviewRejected(trigger.get("rationale") or "").to_data() | trigger | dict(place)
        review = replace(message, type=str(verdict_of(trigger)), data=data)
        # It says for itself which review it is, so one that a mapping made of it gives way.
        events = [replace(event, type=review.type, data=data) if event.type in REVIEWS else event for event in events]
        events += renamed(source, review)
    mapped = report_of(source, "", flat).data
    completed = []
    for event in events:
        if event.type != MessageSent.TYPE:
            known = mapped | {"to": message.data["to"], "text": text}
            event = event.filled_from(replace(message, data=known))
        if field := _TEXT_FIELDS.get(event.type):
            event = event.filled_from(replace(message, data={field: text}))
        completed.append(event)
    return merged([event] for event in completed)
