"""A stream's entries as events: an envelope is a message, and an entry that names a type is that event."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from scrimmage.compat.refinement import rejection_in
from scrimmage.history import Log
from scrimmage.history.payloads.team import MessageRead, MessageSent
from scrimmage.history.payloads.work import ReviewRejected
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.mapping import Report, lookup, to_events
from scrimmage.sources.redis.commands import Change, Id
from scrimmage.sources.redis.dumps import Dumps

MAX_UNREAD = 10_000
"""Per stream. It bounds the memory that a mailbox takes when nobody ever empties it."""

_ENVELOPE = {"agent": "sender", "to": "recipient", "text": "message", "task": "task"}


class Entries:
    def __init__(self, source: EventSource, log: Log, dumps: Dumps) -> None:
        self._source = source
        self._log = log
        self._dumps = dumps
        self._counts = Counter[str]()
        self._unread: dict[str, dict[Id, tuple[str, str]]] = defaultdict(dict)
        self._warned: set[str] = set()

    def added(self, stream: str, id: Id | None, fields: dict[str, str]) -> None:
        entry = "{}-{}".format(*id) if id else None
        self._dumps.add(stream, entry, fields)
        self._counts[stream] += 1
        name = f"{stream}#{self._counts[stream]}"
        reports = entry_events(self._source, fields, name)
        for report in reports:
            replace(report, data=report.data | {"stream": stream, "entry": entry}).add_to(self._log, "redis")
            if id and report.data.get("id") == name:
                unread = self._unread[stream]
                unread[id] = name, report.data["to"]
                if len(unread) > MAX_UNREAD:
                    del unread[next(iter(unread))]
        if not reports and stream not in self._warned:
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


def entry_events(source: EventSource, fields: dict[str, str], id: str) -> list[Report]:
    """The fields of a JSON `payload` count as the entry's own. One that is not JSON stays text."""
    record: dict[str, Any] = dict(fields)
    with suppress(KeyError, ValueError, RecursionError):
        record["payload"] = json.loads(fields["payload"], parse_constant=lambda name: None)
    payload = record.get("payload")
    flat = payload | record if isinstance(payload, dict) else record
    sender, to, text, task = (
        lookup(flat, source.fields.get(ours, theirs)) or lookup(flat, theirs) for ours, theirs in _ENVELOPE.items()
    )
    task = str(task) if task else None
    reports = []
    is_message = sender and to and text is not None and not isinstance(to, dict | list)
    if is_message:
        data = record | MessageSent(id, str(to), str(text)).to_data()
        data = {key: value for key, value in data.items() if key not in ("sender", "recipient", "message")}
        reports.append(Report(MessageSent.TYPE, str(sender), task, data))
        if rejection := rejection_in(str(text)):
            reports.append(Report(ReviewRejected.TYPE, str(sender), task, rejection))
    # A message's payload may have a `type` of its own, which is not an event's.
    searched = record if is_message else flat
    for field in (source.type, "event"):
        if lookup(searched, field):
            with suppress(ValueError):
                return reports + to_events(replace(source, type=field), flat)
    return reports
