"""The daemon's state in SQLite. Every change and its line in the audit trail are one transaction."""

import json
import os
import sqlite3
import sys
from contextlib import contextmanager

BUG = os.environ.get("DAEMON_BUG")
LOCK_SECONDS = float(os.environ.get("DAEMON_LOCK_SECONDS", 60))
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS agents (name PRIMARY KEY, family, pid);
    CREATE TABLE IF NOT EXISTS tasks (id PRIMARY KEY, status, holder, author, verifier, result);
    CREATE TABLE IF NOT EXISTS audit (seq INTEGER PRIMARY KEY, type, agent, task, data);
    CREATE TABLE IF NOT EXISTS locks (contended);
"""


class Store:
    def __init__(self):
        self.db = sqlite3.connect("state.db", timeout=LOCK_SECONDS, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.db.execute("PRAGMA synchronous = OFF")

    def rows(self, sql, *values):
        return self.db.execute(sql, values).fetchall()

    def update(self, task, **columns):
        self.rows(
            f"UPDATE tasks SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?", *columns.values(), task
        )

    def audit(self, type, agent=None, task=None, **data):
        self.rows("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?)", type, agent, task, json.dumps(data))

    @contextmanager
    def transaction(self):
        """A lock counts as contended when the wait for it took more than LOCK_SECONDS."""
        contended = False
        while not self.db.in_transaction:
            try:
                self.db.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                print("the lock is contended", file=sys.stderr)
                contended = True
        with self.db:
            self.rows("INSERT INTO locks VALUES (?)", contended)
            yield
