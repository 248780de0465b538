"""What speaks for a proposal. It is summed on reading, so no count can drift from the flags."""

import os
import sqlite3
from collections.abc import Iterable
from typing import Any

import msgspec

from scrimmage.proposals.flags import SEVERITIES
from scrimmage.text.times import parse_iso

Evidence = dict[str, Any]


def evidence_of(db: sqlite3.Connection, id: str, given: Evidence) -> Evidence:
    """What a stored proposal was `given`, and the flags that have been filed under it besides."""
    rows = db.execute("SELECT * FROM evidence WHERE proposal = ? ORDER BY time", (id,)).fetchall()
    pieces = given.get("flags", [])
    listed = {key_of(piece) for piece in pieces}
    rows = [row for row in rows if (row["run"], row["flag_id"], row["time"]) not in listed]
    if given and not rows:
        return given
    return _added(given, _summary(rows, {piece["run"] for piece in pieces}))


def in_full(proposal: dict[str, Any]) -> Evidence:
    """Its evidence, with every count and list. One that was stored has only those that it was given."""
    return _added(proposal["evidence"], _summary([], set()))


def key_of(piece: dict[str, Any]) -> tuple[str, str, str]:
    """What tells one flag from all others."""
    return piece["run"], piece["flag"]["flag_id"], piece["time"]


def _summary(rows: list[sqlite3.Row], counted_runs: set[str]) -> Evidence:
    flags = [msgspec.json.decode(row["flag"]) for row in rows]
    severities = [flag["severity"] for flag in flags]
    period = {"first_flagged": rows[0]["time"], "last_flagged": rows[-1]["time"]} if rows else {}
    return {
        "total_flags": len(flags),
        "total_runs": len({row["run"] for row in rows} - counted_runs),
        "flags_since_closed": sum(row["late"] for row in rows),
        "severity_distribution": {severity: severities.count(severity) for severity in SEVERITIES},
        "affected_users": _distinct(flag["context"].get("user_id") for flag in flags),
        "affected_conversations": _distinct(flag["context"].get("conversation_id") for flag in flags),
        "affected_turns": _distinct(flag["context"]["turn_id"] for flag in flags),
        "source_daemons": _distinct(flag["source_daemon"] for flag in flags),
        **period,
        "flags": [
            {
                "flag": flag,
                "run": row["run"],
                "dir": os.fsdecode(row["dir"]),
                "event": row["event"],
                "time": row["time"],
            }
            for row, flag in zip(rows, flags, strict=True)
        ],
    }


def _added(given: Evidence, filed: Evidence) -> Evidence:
    shared = {key: _joined(key, given[key], filed[key]) for key in given.keys() & filed.keys()}
    return filed | given | shared


def _joined(key: str, given: Any, filed: Any) -> Any:
    if key == "first_flagged":
        return min(given, filed, key=parse_iso)
    if key == "last_flagged":
        return max(given, filed, key=parse_iso)
    if key == "severity_distribution":
        return filed | {severity: count + filed.get(severity, 0) for severity, count in given.items()}
    if isinstance(given, list):
        return given + [item for item in filed if item not in given]
    return given + filed


def _distinct(values: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, values)))
