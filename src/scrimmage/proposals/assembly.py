"""A proposal as its readers get it."""

import sqlite3
from typing import Any

import msgspec

from scrimmage.proposals.analysis import CLOSED
from scrimmage.proposals.evidence import evidence_of, in_full
from scrimmage.proposals.flags import KINDS, STATUSES, Flag, name_of, summary_of

Proposal = dict[str, Any]

GIVEN = "stored proposal"
"""The key under which the flag that describes a proposal holds what `store_proposal` was given."""

# A conflict needs a person while the two statuses are one of these.
_CONTESTED = ({"pending"}, {"pending", "approved"}, {"pending", "implemented"}, {"approved"})
DECISIONS = ("reviewed_by", "reviewed_at", "implemented_by", "implemented_at", "implementation_pr")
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
    given = given_in(flag)
    evidence = evidence_of(db, id, given.get("evidence", {}))
    links = db.execute(
        "SELECT other, kind, status FROM links JOIN proposals ON id = other WHERE proposal = ? ORDER BY number", (id,)
    ).fetchall()
    similar = [link["other"] for link in links if link["kind"] == "similar"]
    rivals = [link for link in links if link["kind"] == "conflict"]
    details = dict(given.get("details") or flag["details"])
    policies = msgspec.json.decode(row["policies"])
    if policies:
        details["suggested_policies"] = policies
    notes = [note["text"] for note in db.execute("SELECT text FROM notes WHERE proposal = ? ORDER BY rowid", (id,))]
    earlier_notes = given.get("review_notes", "")
    notes = [earlier_notes, *(note for note in notes if note not in earlier_notes.splitlines())]
    return {
        "proposal_id": id,
        "proposal_type": row["type"],
        "title": f"{KINDS[row['type']].label}: {name_of(flag)}",
        "description": summary_of(flag),
        "rationale": flag["context"]["rationale"],
        "suggested_documentation": _documentation(flag, [piece["flag"] for piece in evidence.get("flags", [])]),
        "created_by": "system_analyzer",
        **given,  # What follows changes as flags come in and people decide.
        "details": details,
        "evidence": evidence,
        "status": status,
        "archived": status in CLOSED,
        "created_at": row["created_at"],
        "related_proposals": _together(given.get("related_proposals", []), similar),
        "conflicts_with": _together(given.get("conflicts_with", []), [link["other"] for link in rivals]),
        "conflict": any({status, rival["status"]} in _CONTESTED for rival in rivals),
        "review_notes": "\n".join(filter(None, notes)),
        "implementation_status": {"approved": "ready", "implemented": "completed"}.get(status, "not_started"),
        **{key: row[key] for key in DECISIONS if row[key] is not None},
    }


def given_in(flag: Flag) -> Proposal:
    """Nothing for a flag that was raised, which has an id, and in which a team's own log may have put any key."""
    given: Proposal = {} if "flag_id" in flag else flag[GIVEN]
    return given


def rank(proposal: Proposal) -> tuple[int, ...]:
    """Undecided first; then what blocks work, what the most runs met, and what was flagged most."""
    evidence = in_full(proposal)
    critical = evidence["severity_distribution"]["critical"]
    return STATUSES.index(proposal["status"]), not critical, -evidence["total_runs"], -evidence["total_flags"]


def _documentation(describing: Flag, flags: list[Flag]) -> dict[str, Any]:
    """The first suggestion that an agent made, with an outline for the type in place of what it left out."""
    stem = "".join(letter if letter.isalnum() else "_" for letter in name_of(describing).lower()).strip("_")
    outline = {"file_path": f"docs/{stem or 'change'}.md", "sections": list(_SECTIONS[describing["flag_type"]])}
    suggestions = (flag["suggested_documentation"] for flag in flags if flag.get("suggested_documentation"))
    suggested: dict[str, Any] = next(suggestions, {})
    return outline | {key: value for key, value in suggested.items() if value}


def _together(given: list[str], linked: list[str]) -> list[str]:
    return list(dict.fromkeys(given + linked))
