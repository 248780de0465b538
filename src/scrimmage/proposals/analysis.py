"""Files each flag as evidence for a proposal, and opens a proposal where none fits."""

import os
import sqlite3
from collections.abc import Iterable
from datetime import datetime

import msgspec

from scrimmage.proposals import flags
from scrimmage.proposals.database import link
from scrimmage.proposals.flags import Flag, policies_of, subject_of
from scrimmage.proposals.query import Found
from scrimmage.text.times import format_iso

CLOSED = ("rejected", "implemented")
_OPPOSED = ("auto_complete", "requires_confirmation")
"""Two flags conflict if each asks for one of these, and says nothing of the other."""


class _Candidate(msgspec.Struct):
    id: str
    policies: dict[str, bool]
    automatic: bool
    closed: bool = False

    def disputes(self, policies: dict[str, bool]) -> list[str]:
        """The names of the policies on which the two disagree."""
        differing = [name for name, value in policies.items() if self.policies.get(name, value) != value]
        sides = {tuple(side.get(name) for name in _OPPOSED) for side in (self.policies, policies)}
        if sides == {(True, None), (None, True)}:
            return [*_OPPOSED, *differing]
        return differing


class Analysis:
    """Lasts for one write transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._subjects: dict[tuple[str, str], list[_Candidate]] = {}
        self.created: list[str] = []
        self.added: dict[str, int] = {}
        """How many new flags each proposal got."""

    def file(self, evidence: Iterable[Found]) -> None:
        for found in evidence:
            key = (found.run, found.flag["flag_id"], found.time)
            place = os.fsencode(found.dir)
            where = "WHERE run = ? AND flag_id = ? AND time = ?"
            known = self._db.execute(f"SELECT dir FROM evidence {where}", key).fetchone()
            if known is None:
                proposal = self._proposal_for(found.flag)
                row = (*key, proposal.id, place, found.event, msgspec.json.encode(found.flag), proposal.closed)
                self._db.execute("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
                self.added[proposal.id] = self.added.get(proposal.id, 0) + 1
            elif known["dir"] != place:  # The run has moved.
                self._db.execute(f"UPDATE evidence SET dir = ? {where}", (place, *key))

    def adopt(self, flag: Flag, id: str | None) -> str:
        """Opens a proposal that this flag describes, even if another fits. Returns its id."""
        return self._open(flag, id).id

    def _proposal_for(self, flag: Flag) -> _Candidate:
        subject = (flag["flag_type"], subject_of(flag))
        policies = policies_of(flag)
        for proposal in self._about(subject):
            if not proposal.disputes(policies):
                self._enrich(proposal, flag)
                return proposal
        opened = self._open(flag)
        self.created.append(opened.id)
        return opened

    def _about(self, subject: tuple[str, str]) -> list[_Candidate]:
        if subject not in self._subjects:
            rows = self._db.execute("SELECT * FROM proposals WHERE type = ? AND subject = ? ORDER BY number", subject)
            self._subjects[subject] = [
                _Candidate(
                    row["id"],
                    msgspec.json.decode(row["policies"]),
                    bool(msgspec.json.decode(row["flag"]).get("automatic")),
                    row["status"] in CLOSED,
                )
                for row in rows
            ]
        return self._subjects[subject]

    def _open(self, flag: Flag, id: str | None = None) -> _Candidate:
        subject = (flag["flag_type"], subject_of(flag))
        rivals = self._about(subject)
        created = flags.now()
        number, unused_id = self._next(created)
        proposal = _Candidate(id or unused_id, policies_of(flag), bool(flag.get("automatic")))
        self._db.execute(
            "INSERT INTO proposals (number, id, type, subject, flag, policies, created_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (number, proposal.id, *subject, *map(msgspec.json.encode, (flag, proposal.policies)), format_iso(created)),
        )
        for rival in rivals:
            if disputed := ", ".join(rival.disputes(proposal.policies)):
                text = f"Conflicts with {{id}}: they disagree on {disputed}."
                link(self._db, proposal.id, rival.id, "conflict", text)
            else:
                link(self._db, proposal.id, rival.id, "similar", "Similar to {id}, which has the same name.")
        rivals.append(proposal)
        return proposal

    def _next(self, created: datetime) -> tuple[int, str]:
        """A number and its id. A proposal that was stored with an id of its own may have taken the next."""
        [number] = self._db.execute("SELECT coalesce(max(number), 0) + 1 FROM proposals").fetchone()
        while True:
            id = f"prop_{created:%Y%m%d}_{number:03}"
            if not self._db.execute("SELECT 1 FROM proposals WHERE id = ?", (id,)).fetchone():
                return number, id
            number += 1

    def _enrich(self, proposal: _Candidate, flag: Flag) -> None:
        """Takes what a further flag adds. What a person has decided on stays as they read it."""
        pending = "WHERE id = ? AND status = 'pending'"
        if not policies_of(flag).keys() <= proposal.policies.keys():
            merged = proposal.policies | policies_of(flag)
            change = f"UPDATE proposals SET policies = ? {pending}"
            if self._db.execute(change, (msgspec.json.encode(merged), proposal.id)).rowcount:
                proposal.policies = merged
        if proposal.automatic and not flag.get("automatic"):  # An agent's own words say more than Scrimmage's guess.
            proposal.automatic = False
            change = f"UPDATE proposals SET flag = ?, vector = NULL {pending}"
            self._db.execute(change, (msgspec.json.encode(flag), proposal.id))
