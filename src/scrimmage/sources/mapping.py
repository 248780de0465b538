"""A team's record, in Scrimmage's words."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.compat.triggers import verdict_of
from scrimmage.history import Event, Log, is_reserved
from scrimmage.history.evidence import key_of, mapping_key
from scrimmage.history.payloads.work import ReviewRejected
from scrimmage.scenario.sources import EventSource, MappedEvent, Targets
from scrimmage.text.terminal import plain

_FAMILIES = ("task.", "review.", "done.", "state.", "agent.", "message.")


class Report(Struct, frozen=True):
    """What a team says happened: an event that has no place in the history yet."""

    type: str
    agent: str | None
    task: str | None
    data: dict[str, Any]
    used: tuple[str, ...] = ()
    """The keys of the parts of the scenario that made it what it is."""

    def add_to(self, log: Log, source: str) -> None:
        log.used.update(self.used)
        type = f"team.{self.type}" if is_reserved(self.type) else self.type
        log.add(type, self.data, source=source, agent=self.agent, task=self.task)

    def with_constants(self, constants: Mapping[str, Any]) -> "Report":
        data = self.data | dict(constants)
        agent = _name(data.pop("agent", None)) or self.agent
        task = _name(data.pop("task", None)) or self.task
        return Report(self.type, agent, task, data, self.used)

    def filled_from(self, other: "Report") -> "Report":
        """With what it lacks, and the other has."""
        lacking = {key: value for key, value in other.data.items() if self.data.get(key) is None}
        used = (*self.used, *other.used)
        return Report(self.type, self.agent or other.agent, self.task or other.task, self.data | lacking, used)


def to_events(source: EventSource, record: Mapping[str, Any]) -> list[Report]:
    """The events of a record that names its own type. Raises ValueError if it does not."""
    return [event for report in taken(source, [as_written(source, record)]) for event in renamed(source, report)]


def reports(source: EventSource, types: Targets, record: Mapping[str, Any], agent: str | None = None) -> list[Report]:
    """One event of each type, with the record's fields. `agent` is who to blame when nobody else is named."""
    report = report_of(source, "", record, agent)
    return taken(source, [_mapped_to(type, report) for type in types])


def as_written(source: EventSource, record: Mapping[str, Any]) -> Report:
    """A record's event under the team's own name for it. Raises ValueError if it has none."""
    name = lookup(record, source.type)
    if not isinstance(name, str | int) or not str(name).strip():
        raise ValueError(f'it has no field "{source.type}" to name the event; set `type` to the field that does')
    name = str(name).strip()
    if name not in source.rename:
        name = plain(name).strip()
        if name.lower().startswith(_FAMILIES):
            name = name.lower()
    # Fields may lie in an envelope, as they do in Scrimmage's own history.
    inner = record["data"] if isinstance(record.get("data"), dict) else {}
    report = report_of(source, name, inner | {key: value for key, value in record.items() if key != source.type})
    if inner:
        report.data.pop("data", None)
    return report


def report_of(source: EventSource, type: str, record: Mapping[str, Any], agent: str | None = None) -> Report:
    data = {key: value for key, value in record.items() if key not in ("agent", "task")}
    for ours, theirs in ({"agent": "agent", "task": "task"} | source.fields).items():
        data[ours] = lookup(record, theirs)
    agent = _name(data.pop("agent")) or source.agent or agent
    task = _name(data.pop("task")) or source.task
    report = Report(type, agent, task, data)
    return report.with_constants(source.set) if source.set else report


def taken(source: EventSource, events: list[Report]) -> list[Report]:
    """The events of one record, unless the source has a `when` that none of them fits."""
    if source.when is None:
        return events
    if not any(source.when.matches(Event(0, 0, e.type, "", e.agent, e.task, e.data)) for e in events):
        return []
    return [replace(event, used=(*event.used, key_of("when", source.when))) for event in events]


def renamed(source: EventSource, report: Report) -> list[Report]:
    types = lookup(source.rename, report.type)
    if types is None:
        return [report]
    report = replace(report, used=(*report.used, mapping_key("rename", report.type)))
    return [_mapped_to(type, report) for type in types]


def merged(readings: Iterable[list[Report]]) -> list[Report]:
    """What several sources make of one record. An event that two of them make is one, with the fields of both."""
    events: list[Report] = []
    for reading in readings:
        earlier = range(len(events))
        for report in reading:
            place = next((place for place in earlier if _is_same(events[place], report)), None)
            if place is None:
                events.append(report)
            else:
                events[place] = events[place].filled_from(report)
    return events


def _is_same(one: Report, other: Report) -> bool:
    """One record may speak of two tasks."""
    return one.type == other.type and (one.task == other.task or None in (one.task, other.task))


def _mapped_to(type: str | MappedEvent, report: Report) -> Report:
    if isinstance(type, MappedEvent):
        return _mapped_to(type.type, report.with_constants(type.constants))
    if type == ReviewRejected.TYPE:  # A mapping goes by the record's name, which a trigger that accepts shares.
        type = verdict_of(report.data) or type
    return replace(report, type=type)


def lookup(record: Any, path: str) -> Any:
    """A field by its name, its name in another letter case, or its dotted path; None if there is none."""
    if not isinstance(record, Mapping):
        return None
    if path in record:
        return record[path]
    for key, value in record.items():
        if key.lower() == path.lower():
            return value
    head, dot, rest = path.partition(".")
    return lookup(lookup(record, head), rest) if dot else None


def _name(value: Any) -> str | None:
    if not isinstance(value, str | int | float):
        return None
    return str(value).strip() or None
