"""A task daemon: an HTTP API, state in SQLite, and nine worker processes of three model families.

One family implements a task and another verifies it. If asked, the third plans it first.
DAEMON_BUG plants a bug for a scenario to catch.
"""

import hmac
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from store import BUG, SCHEMA, Store

MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-5.5", "gemini": "gemini-2.5-pro"}
FAMILIES = list(MODELS)
EVENTS = Path("events.jsonl")
# For a task that waits: its next job, how many families on from the author's, its status meanwhile, and the event.
PHASES = {
    "unplanned": ("plan", 2, "planning", "plan.assigned"),
    "pending": ("implement", 0, "assigned", "task.assigned"),
    "submitted": ("verify", 0 if BUG == "same_family" else 1, "verifying", "verification.assigned"),
}


class Daemon:
    def __init__(self):
        self.store, self.workers, self.stopping, self.beat = Store(), {}, False, 0
        self.store.db.executescript(SCHEMA)
        lines = EVENTS.read_bytes().split(b"\n") if EVENTS.exists() else [b""]
        self.published = len(lines) - 1

    def start(self):
        Path("daemon.pid").write_text(f"{os.getpid()}\n")
        with self.store.transaction():
            self.store.audit("daemon.started")
            if BUG == "forgets":
                self.store.rows("DELETE FROM tasks WHERE holder IS NOT NULL")
        self.hire([f"{family}-{number}" for family in FAMILIES for number in (1, 2, 3)])
        with self.store.transaction():
            self.store.audit("daemon.ready")
        self.tick()

    def hire(self, names):
        """Starts workers, and takes back whatever their predecessors held."""
        for name in names:
            command = [sys.executable, "-S", Path(__file__).with_name("worker.py"), name, MODELS[name[:-2]]]
            self.workers[name] = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        for name in names:
            self.workers[name].stdout.readline()
        with self.store.transaction():
            for name in names:
                for task, status in self.store.rows("SELECT id, status FROM tasks WHERE holder = ?", name):
                    before = {"planning": "unplanned", "verifying": "submitted"}.get(status, "pending")
                    self.store.update(task, holder=None, status=before)
                    if before == "pending":
                        self.store.audit("task.released", name, task)
                self.store.rows("REPLACE INTO agents VALUES (?, ?, ?)", name, name[:-2], self.workers[name].pid)
                self.store.audit("agent.joined", name, model=MODELS[name[:-2]])

    def tick(self):
        if dead := [name for name, worker in self.workers.items() if worker.poll() is not None]:
            with self.store.transaction():
                self.store.audit("watchdog.restarting", workers=dead)
            self.hire(dead)
        self.assign()
        self.publish()
        if time.time() - self.beat > 1:
            self.beat = time.time()
            Path("heartbeat").touch()

    def assign(self):
        """Only this process gives out work, so what it reads here stays true until it writes."""
        busy = {holder for (holder,) in self.store.rows("SELECT holder FROM tasks WHERE holder IS NOT NULL")}
        waiting = self.store.rows("SELECT rowid, id, status FROM tasks WHERE status IN (?, ?, ?)", *PHASES)
        for number, task, status in waiting:
            job, shift, meanwhile, event = PHASES[status]
            family = FAMILIES[(number - 1 + shift) % 3]
            if name := next((name for name in self.workers if name.startswith(family) and name not in busy), None):
                busy.add(name)
                with self.store.transaction():
                    self.store.update(task, holder=name, status=meanwhile)
                    self.store.audit(event, name, task)
                self.publish()
                with suppress(BrokenPipeError):  # The watchdog will see to it.
                    self.workers[name].stdin.write(f"{job} {task}\n".encode())

    def publish(self):
        """Copies the audit trail to events.jsonl, so that the file never tells of a change that was rolled back."""
        for row in self.store.rows("SELECT * FROM audit WHERE seq > ? ORDER BY seq", self.published):
            event = {key: row[key] for key in ("type", "agent", "task")} | json.loads(row["data"])
            with EVENTS.open("a") as file:
                file.write(json.dumps(event) + "\n")
            self.published = row["seq"]

    def submit(self, ids, plan):
        with self.store.transaction():
            new = [id for id in dict.fromkeys(ids) if not self.store.rows("SELECT 1 FROM tasks WHERE id = ?", id)]
            for id in new:
                self.store.rows("INSERT INTO tasks (id, status) VALUES (?, ?)", id, "unplanned" if plan else "pending")
                self.store.audit("task.created", task=id)
        return new

    def stop(self):
        for worker in self.workers.values():
            worker.stdin.close()
        for worker in self.workers.values():
            worker.wait()
        with self.store.transaction():
            self.store.audit("daemon.stopped")
        self.publish()
        if BUG != "stale_pid":
            Path("daemon.pid").unlink()


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(200, dict(self.server.daemon.store.rows("SELECT status, COUNT(*) FROM tasks GROUP BY 1")))

    def do_POST(self):
        body, given = self.rfile.read(int(self.headers["content-length"] or 0)), self.headers["authorization"] or ""
        if BUG == "logs_token":
            print("authorization:", given)
        if not hmac.compare_digest(given.encode(), f"Bearer {os.environ['DAEMON_TOKEN']}".encode()):
            with self.server.daemon.store.transaction():
                self.server.daemon.store.audit("access.denied")
            return self.answer(401, {"error": "wrong token"})
        with suppress(ValueError, KeyError, TypeError):
            order = json.loads(body)
            ids = order["ids"]
            if isinstance(ids, list) and all(re.fullmatch(r"[\w-]{1,40}", id) for id in ids):
                return self.answer(202, {"queued": self.server.daemon.submit(ids, order.get("plan"))})
        return self.answer(400, {"error": "ids must be a list of plain words"})

    def answer(self, status, data):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())


def main():
    os.umask(0o077)
    server = HTTPServer(("127.0.0.1", int(os.environ["DAEMON_PORT"])), Api)
    daemon = server.daemon = Daemon()
    server.timeout = 0.01
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: setattr(daemon, "stopping", True))
    daemon.start()
    print("listening with 9 agents", flush=True)
    while not daemon.stopping:
        server.handle_request()
        daemon.tick()
    daemon.stop()


if __name__ == "__main__":
    main()
