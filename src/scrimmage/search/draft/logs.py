"""The event files that a program wrote, with a guess at what their words mean."""

import re
from pathlib import Path
from typing import Any

from scrimmage.history.tasks import STATE_AFTER
from scrimmage.sources.files import parse_line
from scrimmage.text.decoding import decode_text

_SAMPLE_BYTES = 2**20
_FIELDS = {
    "type": ("type", "event", "event_type", "kind", "action", "name"),
    "agent": ("agent", "agent_name", "agent_id", "actor", "worker", "who", "by"),
    "task": ("task", "task_id", "taskId", "task_name", "job", "job_id"),
}
_MEANINGS = {
    r"reject|changes_requested": ["review.rejected"],
    r"approv": ["review.approved", "task.completed"],
    r"(all|run|team|goal|workflow)\W?_?(done|finish|complete)": ["done.claimed"],
    r"submit|built": ["task.submitted"],
    r"assign": ["task.assigned"],
    r"start|claim|begin": ["task.started"],
    r"complete|merged|finish|done": ["task.completed"],
    r"creat|planned": ["task.created"],
    r"releas|requeue": ["task.released"],
}


def sources_in(workspace: Path, since: float) -> list[tuple[dict[str, Any], list[str]]]:
    """An `events` entry for each file of JSON lines changed after `since`, with the names that stay as they are."""
    files = (file for file in sorted(workspace.rglob("*")) if file.is_file() and file.stat().st_mtime >= since)
    found = [_source(file.relative_to(workspace), _records(file)) for file in files if file.suffix != ".json"]
    return [source for source in found if source]


def _records(file: Path) -> list[dict[str, Any]]:
    with file.open("rb") as opened:
        raw = opened.read(_SAMPLE_BYTES)
    lines = decode_text(raw, "replace").splitlines()
    if len(raw) == _SAMPLE_BYTES:
        lines = lines[:-1]  # It is cut short.
    try:
        return [record for line in lines for record in parse_line(line)]
    except ValueError:
        return []


def _source(path: Path, records: list[dict[str, Any]]) -> tuple[dict[str, Any], list[str]] | None:
    keys = {key for record in records for key in record}
    theirs = {ours: next((name for name in names if name in keys), ours) for ours, names in _FIELDS.items()}
    type = theirs.pop("type")
    if type not in keys:
        return None
    rename = {}
    kept = []
    names = {str(record[type]): theirs["task"] in record for record in records if type in record}
    for name, has_task in names.items():
        meaning = next((types for pattern, types in _MEANINGS.items() if re.search(pattern, name.lower())), None)
        if meaning and name not in (*STATE_AFTER, "done.claimed") and (has_task or meaning == ["done.claimed"]):
            rename[name] = meaning
        else:
            kept.append(name)
    if ["task.completed"] in rename.values() or "task.completed" in kept:  # So an approval need not stand for it.
        rename = {name: types[:1] for name, types in rename.items()}
    source = {
        "file": str(path),
        "type": type if type != "type" else None,
        "fields": {ours: name for ours, name in theirs.items() if name != ours},
        "rename": {name: types if len(types) > 1 else types[0] for name, types in rename.items()},
    }
    return {key: value for key, value in source.items() if value}, kept
