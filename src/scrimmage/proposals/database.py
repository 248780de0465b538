"""The SQLite file behind the proposals. Every change is one transaction, which is all that makes it crash-proof."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from scrimmage.errors import InternalError, UsageError
from scrimmage.history import check_format
from scrimmage.proposals import flags
from scrimmage.text.times import format_iso

SCHEMA_VERSION = 1
LOCK_WAIT_SECONDS = 600

_APPLICATION = int.from_bytes(b"Scrm")
_SCHEMA = f"""
CREATE TABLE proposals (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    subject TEXT NOT NULL,
    flag BLOB NOT NULL,  -- The flag that describes it.
    policies BLOB NOT NULL,  -- All that its flags suggest.
    vector BLOB,  -- Null until it has been compared with the others.
    status TEXT NOT NULL DEFAULT 'pending',
    created_at TEXT NOT NULL,
    reviewed_by TEXT, reviewed_at TEXT,
    implemented_by TEXT, implemented_at TEXT, implementation_pr TEXT
);
CREATE INDEX by_subject ON proposals (type, subject);
CREATE TABLE evidence (
    run TEXT NOT NULL, flag_id TEXT NOT NULL, time TEXT NOT NULL,
    proposal TEXT NOT NULL REFERENCES proposals (id),
    dir BLOB NOT NULL, event INTEGER NOT NULL, flag BLOB NOT NULL,
    late INTEGER NOT NULL,  -- Whether the proposal was closed by then.
    UNIQUE (run, flag_id, time)
);
CREATE INDEX by_proposal ON evidence (proposal, time);
CREATE TABLE links (  -- Each is stored both ways.
    proposal TEXT NOT NULL REFERENCES proposals (id),
    other TEXT NOT NULL REFERENCES proposals (id),
    kind TEXT NOT NULL,  -- similar or conflict
    PRIMARY KEY (proposal, other)
);
CREATE TABLE notes (proposal TEXT NOT NULL REFERENCES proposals (id), time TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX notes_by_proposal ON notes (proposal);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {SCHEMA_VERSION}
"""


@contextmanager
def transaction(path: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
    """A writer waits for any other, and then sees all that it did. A reader makes no file."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder; proposals are kept in one file")
    try:
        if write:
            path.parent.mkdir(parents=True, exist_ok=True)
        blank = not write and not (path.exists() and path.stat().st_size)
        file = ":memory:" if blank else path
        with closing(sqlite3.connect(file, timeout=LOCK_WAIT_SECONDS, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _prepare(db, path)
            yield db
            db.execute("COMMIT" if write else "ROLLBACK")
    except sqlite3.OperationalError as error:
        raise InternalError(f"cannot use {path}: {error}") from None
    except sqlite3.DatabaseError as error:
        raise UsageError(f"cannot read proposals from {path}: {error}") from None


def note(db: sqlite3.Connection, proposal: str, text: str) -> None:
    db.execute("INSERT INTO notes VALUES (?, ?, ?)", (proposal, format_iso(flags.now()), text))


def link(db: sqlite3.Connection, one: str, other: str, kind: str, text: str) -> None:
    """Links two proposals both ways, unless they are linked. Each gets the note, with the other's id for `{id}`."""
    for proposal, target in ((one, other), (other, one)):
        if db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (proposal, target, kind)).rowcount:
            note(db, proposal, text.replace("{id}", target, 1))


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        for statement in _SCHEMA.split(";"):  # One by one, since `executescript` would end the transaction.
            db.execute(statement)
    ours = db.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION
    version = db.execute("PRAGMA user_version").fetchone()[0]
    check_format(version if ours else None, SCHEMA_VERSION, path)
