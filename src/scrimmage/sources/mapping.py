"""A team's record, in Scrimmage's words."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.history import Log, is_reserved
from scrimmage.history.evidence import mapping_key
from scrimmage.scenario.sources import EventSource
from scrimmage.text.terminal import plain

_FAMILIES = ("task.", "review.", "done.", "state.", "agent.", "message.")


class Report(Struct, frozen=True):
    """What a team says happened: an event that has no place in the history yet."""

    type: str
    agent: str | None
    task: str | None
    data: dict[str, Any]
    renamed: str | None = None
    """The team's name for it, if `rename` gave it another."""

    def add_to(self, log: Log, source: str) -> None:
        if self.renamed:
            log.used.add(mapping_key("rename", self.renamed))
        log.add(self.type, self.data, source=source, agent=self.agent, task=self.task)


def to_events(source: EventSource, record: Mapping[str, Any]) -> list[Report]:
    """The events of a record that names its own type. Raises ValueError if it does not."""
    name = lookup(record, source.type)
    if not isinstance(name, str | int) or not str(name).strip():
        raise ValueError(f'it has no field "{source.type}" to name the event; set `type` to the field that does')
    written = str(name).strip()
    name = plain(written).strip()
    types = source.rename.get(written, lookup(source.rename, name))
    renamed = None
    if types is not None:
        renamed = written if written in source.rename else name
    elif name.lower().startswith(_FAMILIES):
        types = [name.lower()]
    else:
        types = [name]
    # Fields may lie in an envelope, as they do in Scrimmage's own history.
    inner = record["data"] if isinstance(record.get("data"), dict) else {}
    found = reports(source, types, inner | {key: value for key, value in record.items() if key != source.type})
    if inner:
        for report in found:
            report.data.pop("data", None)
    return [replace(report, renamed=renamed) for report in found]


def reports(source: EventSource, types: list[str], record: Mapping[str, Any], agent: str | None = None) -> list[Report]:
    """One event of each type, with the record's fields. `agent` is who to blame when the record names nobody."""
    data = {key: value for key, value in record.items() if key not in ("agent", "task")}
    for ours, theirs in ({"agent": "agent", "task": "task"} | source.fields).items():
        data[ours] = lookup(record, theirs)
    agent = _name(data.pop("agent")) or agent
    task = _name(data.pop("task"))
    return [Report(f"team.{type}" if is_reserved(type) else type, agent, task, data) for type in types]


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
