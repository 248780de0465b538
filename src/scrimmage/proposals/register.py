"""The proposals in one file: analysis, reading and review."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.proposals import flags, storing
from scrimmage.proposals.analysis import Analysis
from scrimmage.proposals.assembly import Proposal, assemble, rank
from scrimmage.proposals.database import note, transaction
from scrimmage.proposals.query import Query, runs_in, search, usual_dirs
from scrimmage.proposals.similar import Unavailable, link_similar
from scrimmage.spec import nearest
from scrimmage.text.times import format_iso

DEFAULT_PATH = ".scrimmage/proposals.db"

_COMES_FROM = {"approved": "pending", "rejected": "pending", "implemented": "approved"}


class Proposals:
    """Holds nothing open between calls, so any number of threads and processes can share the file.

    What cannot be done, such as approving a rejected proposal, raises `scrimmage.errors.UsageError`.
    """

    def __init__(self, path: str | Path = DEFAULT_PATH) -> None:
        self.path = Path(path)

    def analyze(self, *dirs: str | Path, link: bool = True) -> dict[str, Any]:
        """Files the flags in and under `dirs`, or else .scrimmage, that are not filed yet, and says what changed."""
        return analyze(self.path, runs_in(dirs or usual_dirs()), Query(), link)

    def store(self, proposal: Proposal) -> Proposal:
        """As `store_proposal`."""
        proposal = storing.checked(proposal)
        with transaction(self.path, write=True) as db:
            row = db.execute("SELECT * FROM proposals WHERE id = ?", (proposal.get("proposal_id"),)).fetchone()
            if row is None:
                row = self._row(db, storing.store(db, proposal))
            elif not storing.is_stored_as(db, row, proposal):
                taken = f"{self.path} has another with the id {row['id']}"
                raise UsageError(f"the proposal was not stored: {taken}; leave out proposal_id to get a new one")
            return assemble(db, row)

    def list(self, status: str | None = None) -> list[Proposal]:
        """The proposals, the most pressing first."""
        with transaction(self.path, write=False) as db:
            rows = db.execute("SELECT * FROM proposals WHERE status = coalesce(?, status) ORDER BY number", (status,))
            return sorted((assemble(db, row) for row in rows.fetchall()), key=rank)

    def get(self, proposal_id: str) -> Proposal:
        with transaction(self.path, write=False) as db:
            return assemble(db, self._row(db, proposal_id))

    def approve(self, proposal_id: str, *, by: str, notes: str = "") -> Proposal:
        return self._move(proposal_id, "approved", by, notes)

    def reject(self, proposal_id: str, *, by: str, notes: str) -> Proposal:
        return self._move(proposal_id, "rejected", by, _given(notes, "a rejection needs notes that say why"))

    def implement(self, proposal_id: str, *, by: str, pr: str, notes: str = "") -> Proposal:
        return self._move(proposal_id, "implemented", by, notes, _given(pr, "name the pull request"))

    def _move(self, id: str, status: str, by: str, notes: str, pr: str = "") -> Proposal:
        by = _given(by, "name the person who decides")
        time = format_iso(flags.now())
        self.get(id)  # So that a wrong path is an error before it is a new file.
        with transaction(self.path, write=True) as db:
            current = self._row(db, id)["status"]
            needed = _COMES_FROM[status]
            if current != needed:
                raise UsageError(f"{id} is {current}, and only a proposal that is {needed} can be {status}")
            outcome = f"{status} by {by}"
            if status == "implemented":
                change = "implemented_by = ?, implemented_at = ?, implementation_pr = ?"
                values = [by, time, pr]
                outcome += f" in {pr}"
            else:
                change = "reviewed_by = ?, reviewed_at = ?"
                values = [by, time]
            db.execute(f"UPDATE proposals SET status = ?, {change} WHERE id = ?", (status, *values, id))
            ending = f": {_storable(notes)}" if notes.strip() else "."
            note(db, id, f"{outcome[0].upper()}{outcome[1:]}{ending}")
            for linked in db.execute("SELECT other FROM links WHERE proposal = ?", (id,)).fetchall():
                note(db, linked["other"], f"{id} was {outcome}.")
            return assemble(db, self._row(db, id))

    def _row(self, db: sqlite3.Connection, id: str) -> sqlite3.Row:
        row: sqlite3.Row | None = db.execute("SELECT * FROM proposals WHERE id = ?", (_storable(id),)).fetchone()
        if row is None:
            known = [other["id"] for other in db.execute("SELECT id FROM proposals ORDER BY number DESC LIMIT 10")]
            hint = nearest(id, known) if known else "it has none, so run scrimmage proposals analyze first"
            raise UsageError(f'{self.path} has no proposal "{id}"; {hint}')
        return row


def store_proposal(proposal: Proposal, path: str | Path = DEFAULT_PATH) -> Proposal:
    """Keeps a proposal for review, as it is. Returns it with its id, and with any other field that it lacked."""
    return Proposals(path).store(proposal)


def analyze(path: Path, runs: Iterable[RunFolder], query: Query, link: bool) -> dict[str, Any]:
    found, skipped = search(runs, query)
    with transaction(path, write=True) as db:
        analysis = Analysis(db)
        analysis.file(found)
    linking = "on" if link else "off: as asked"
    try:
        if link:
            link_similar(path)
    except Unavailable as reason:
        linking = f"off: {reason}"
    return {
        "flags": len(found),
        "new_flags": sum(analysis.added.values()),
        "created": analysis.created,
        "updated": sorted(analysis.added.keys() - set(analysis.created)),
        "skipped": [problem._asdict() for problem in skipped],
        "linking": linking,
    }


def _given(text: str, otherwise: str) -> str:
    if not text.strip():
        raise UsageError(otherwise)
    return _storable(text)


def _storable(text: str) -> str:
    """An argument in another encoding reaches Python with characters that SQLite refuses."""
    return text.strip().encode(errors="replace").decode()
