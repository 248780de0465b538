"""A proposal as its readers get it. Evidence is summed on reading, so no count can drift from the flags."""

import os
import sqlite3
from collections.abc import Iterable
from typing import Any

import msgspec

from scrimmage.proposals.analysis import CLOSED
from scrimmage.proposals.flags import KINDS, SEVERITIES, Flag, name_of, summary_of

Proposal = dict[str, Any]

STATUSES = ("pending", "approved", "implemented", "rejected")

# A conflict needs a person while the two statuses are one of these.
_CONTESTED = ({"pending"}, {"pending", "approved"}, {"pending", "implemented"}, {"approved"})
_DECISIONS = ("reviewed_by", "reviewed_at", "implemented_by", "implemented_at", "implementation_pr")
_SECTIONS = {
    "new_action_type": ["Overview", "Use Cases", "Policies", "Examples"],
    "new_tool": ["Overview", "Inputs", "Outputs", "Errors", "Examples"],
    "tool_enhancement": ["Current Limitation", "New Behaviour", "Examples"],
    "capability_gap": ["Overview", "Use Cases", "Affected Agents", "Options"],
}


def assemble(db: sqlite3.Connection, row: sqlite3.Row) -> Proposal:
    id = row["id"]
    status = row["status"]
    flag = msgspec.json.decode(row["flag"])
    rows = db.execute("SELECT * FROM evidence WHERE proposal = ? ORDER BY time", (id,)).fetchall()
    flags = [msgspec.json.decode(one["flag"]) for one in rows]
    links = db.execute(
        "SELECT other, kind, status FROM links JOIN proposals ON id = other WHERE proposal = ? ORDER BY number", (id,)
    ).fetchall()
    rivals = [link for link in links if link["kind"] == "conflict"]
    details = dict(flag["details"])
    policies = msgspec.json.decode(row["policies"])
    if policies:
        details["suggested_policies"] = policies
    notes = db.execute("SELECT text FROM notes WHERE proposal = ? ORDER BY rowid", (id,))
    return {
        "proposal_id": id,
        "proposal_type": row["type"],
        "title": f"{KINDS[row['type']].label}: {name_of(flag)}",
        "description": summary_of(flag),
        "rationale": flag["context"]["rationale"],
        "details": details,
        "suggested_documentation": _documentation(flag, flags),
        "evidence": _evidence(rows, flags),
        "status": status,
        "archived": status in CLOSED,
        "created_at": row["created_at"],
        "created_by": "system_analyzer",
        "related_proposals": [link["other"] for link in links if link["kind"] == "similar"],
        "conflicts_with": [link["other"] for link in rivals],
        "conflict": any({status, rival["status"]} in _CONTESTED for rival in rivals),
        "review_notes": "\n".join(note["text"] for note in notes),
        "implementation_status": {"approved": "ready", "implemented": "completed"}.get(status, "not_started"),
        **{key: row[key] for key in _DECISIONS if row[key] is not None},
    }


def rank(proposal: Proposal) -> tuple[int, ...]:
    """Undecided first; then what blocks work, what the most runs met, and what was flagged most."""
    evidence = proposal["evidence"]
    critical = evidence["severity_distribution"]["critical"]
    return STATUSES.index(proposal["status"]), not critical, -evidence["total_runs"], -evidence["total_flags"]


def _evidence(rows: list[sqlite3.Row], flags: list[Flag]) -> dict[str, Any]:
    severities = [flag["severity"] for flag in flags]
    return {
        "total_flags": len(flags),
        "total_runs": len({row["run"] for row in rows}),
        "flags_since_closed": sum(row["late"] for row in rows),
        "severity_distribution": {severity: severities.count(severity) for severity in SEVERITIES},
        "affected_users": _distinct(flag["context"].get("user_id") for flag in flags),
        "affected_conversations": _distinct(flag["context"].get("conversation_id") for flag in flags),
        "affected_turns": _distinct(flag["context"]["turn_id"] for flag in flags),
        "source_daemons": _distinct(flag["source_daemon"] for flag in flags),
        "first_flagged": rows[0]["time"],
        "last_flagged": rows[-1]["time"],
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


def _documentation(describing: Flag, flags: list[Flag]) -> dict[str, Any]:
    """The first suggestion that an agent made, with an outline for the type in place of what it left out."""
    stem = "".join(letter if letter.isalnum() else "_" for letter in name_of(describing).lower()).strip("_")
    outline = {"file_path": f"docs/{stem or 'change'}.md", "sections": list(_SECTIONS[describing["flag_type"]])}
    suggestions = (flag["suggested_documentation"] for flag in flags if flag.get("suggested_documentation"))
    suggested: dict[str, Any] = next(suggestions, {})
    return outline | {key: value for key, value in suggested.items() if value}


def _distinct(values: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, values)))
