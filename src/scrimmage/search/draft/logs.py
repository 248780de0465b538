"""The event files that a program wrote, with a guess at what their words mean."""

import re
from collections.abc import Mapping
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
_RULES_BY_EVIDENCE = {
    "one_owner_per_task": {"task.started"},
    "tasks_completed": {"task.completed"},
    "reviewer_is_not_author": {"task.submitted", "review.approved"},
    "reviewed_before_done": {"task.completed", "review.approved"},
}


def written_in(workspace: Path, since: float) -> dict[str, str]:
    """The start of each file that was changed after `since`."""
    files = (file for file in sorted(workspace.rglob("*")) if file.is_file() and file.stat().st_mtime >= since)
    return {str(file.relative_to(workspace)): _start_of(file) for file in files}


def sources_in(files: Mapping[str, str]) -> list[tuple[dict[str, Any], list[str]]]:
    """An `events` entry for each file of JSON lines, with the names that stay as they are."""
    found = [_source(path, _records(text)) for path, text in files.items() if not path.endswith(".json")]
    return [source for source in found if source]


def rules_for(sources: list[tuple[dict[str, Any], list[str]]]) -> list[str]:
    """Those that these events can support."""
    seen = {name for _, kept in sources for name in kept}
    for source, _ in sources:
        for types in source.get("rename", {}).values():
            seen |= {types} if isinstance(types, str) else set(types)
    return [rule for rule, evidence in _RULES_BY_EVIDENCE.items() if evidence <= seen]


def _start_of(file: Path) -> str:
    with file.open("rb") as opened:
        raw = opened.read(_SAMPLE_BYTES)
    text = decode_text(raw, "replace")
    return text.rpartition("\n")[0] if len(raw) == _SAMPLE_BYTES else text  # Its last line is cut short.


def _records(text: str) -> list[dict[str, Any]]:
    try:
        return [record for line in text.splitlines() for record in parse_line(line)]
    except ValueError:
        return []


def _source(path: str, records: list[dict[str, Any]]) -> tuple[dict[str, Any], list[str]] | None:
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
        "file": path,
        "type": type if type != "type" else None,
        "fields": {ours: name for ours, name in theirs.items() if name != ours},
        "rename": {name: types if len(types) > 1 else types[0] for name, types in rename.items()},
    }
    return {key: value for key, value in source.items() if value}, kept
