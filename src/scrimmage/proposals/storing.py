"""Takes in a proposal that was written elsewhere: by a person, by another analyser, or into another file."""

import os
import sqlite3
from typing import Any

import msgspec

from scrimmage.errors import UsageError
from scrimmage.proposals.analysis import Analysis
from scrimmage.proposals.assembly import DECISIONS, GIVEN, Proposal, assemble, given_in
from scrimmage.proposals.evidence import key_of
from scrimmage.proposals.flags import KINDS, Flag
from scrimmage.proposals.validation import wrong_with_proposal

_LINKS = {"conflicts_with": "conflict", "related_proposals": "similar"}
_GROWING = ("evidence", *_LINKS)
_PERIOD = ("first_flagged", "last_flagged")
_WORKED_OUT = ("archived", "conflict", "implementation_status")
_LINK_IF_KNOWN = "INSERT OR IGNORE INTO links SELECT ?, ?, ? FROM proposals WHERE id = ? AND id != ?"


def checked(proposal: Proposal) -> Proposal:
    """A copy as JSON data, in which null counts as left out."""
    if not isinstance(proposal, dict):
        raise UsageError(f"the proposal was not stored: it must be a map, not {type(proposal).__name__}")
    try:
        copy = _without_nulls(msgspec.json.decode(msgspec.json.encode(proposal)))
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"the proposal was not stored: it must be JSON data: {error}") from None
    if mistakes := wrong_with_proposal(copy):
        raise UsageError(f"the proposal was not stored: {mistakes}")
    return copy | {"evidence": _without_nulls(copy.get("evidence", {}))}


def is_stored_as(db: sqlite3.Connection, row: sqlite3.Row, proposal: Proposal) -> bool:
    """Whether it is the row's proposal, as it was given or as it came back, whatever has happened to it since."""
    flag = msgspec.json.decode(row["flag"])
    if given_in(flag) | {"proposal_id": row["id"]} == proposal:
        return True
    now = _without_nulls(assemble(db, row))
    status = proposal.get("status")
    changed = {key for key in now.keys() | proposal.keys() if now.get(key) != proposal.get(key)}
    explained = {*_WORKED_OUT, *(key for key in DECISIONS if key not in proposal)}
    explained.update(key for key in _GROWING if _grew(proposal.get(key), now[key]))
    if status == "pending" or (status, now["status"]) == ("approved", "implemented"):
        explained.add("status")
    if set(proposal.get("review_notes", "").splitlines()) <= set(now["review_notes"].splitlines()):
        explained.add("review_notes")
    if "evidence" in changed:  # Later flags may suggest these.
        explained.add("suggested_documentation")
        if _grew(proposal["details"], now["details"]):
            explained.add("details")
    return changed <= explained


def _grew(then: Any, now: Any) -> bool:
    """Whether the one became the other, if at all, only by what was added."""
    match then, now:
        case dict(), dict():
            return all(key in _PERIOD or _grew(value, now.get(key)) for key, value in then.items())
        case list(), list():
            return all(item in now for item in then)
        case int(), int():
            return bool(then <= now)
    return bool(then == now)


def store(db: sqlite3.Connection, proposal: Proposal) -> str:
    """Returns its id."""
    flag = _describing_flag(proposal)
    id = Analysis(db).adopt(flag, proposal.get("proposal_id"))
    for column in ("status", "created_at", *DECISIONS):
        if column in proposal:
            db.execute(f"UPDATE proposals SET {column} = ? WHERE id = ?", (proposal[column], id))
    for piece in proposal["evidence"].get("flags", []):  # So that an analysis of their runs counts none again.
        row = (*key_of(piece), id, os.fsencode(piece["dir"]), piece["event"], msgspec.json.encode(piece["flag"]))
        db.execute("INSERT OR IGNORE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, 0)", row)
    for key, kind in _LINKS.items():
        for other in proposal.get(key, []):
            for ends in ((id, other), (other, id)):
                db.execute(_LINK_IF_KNOWN, (*ends, kind, other, id))
    return id


def _describing_flag(proposal: Proposal) -> Flag:
    """The flag that would have opened it. Flags are matched with that, and the proposal rides along whole."""
    kind = KINDS[proposal["proposal_type"]]
    details = proposal["details"]
    summary = proposal.get("description") or details.get(kind.summary) or details[kind.name]
    return {
        "flag_type": proposal["proposal_type"],
        "details": details | {kind.summary: summary},
        "context": {"rationale": details.get(kind.reason) or ""},
        GIVEN: proposal,
    }


def _without_nulls(fields: Proposal) -> Proposal:
    return {key: value for key, value in fields.items() if value is not None}
