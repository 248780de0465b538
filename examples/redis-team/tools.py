"""What the team's models can call. The refinement tools move the agent through its state machine."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

BUG = os.environ.get("TEAM_BUG")


def registry(method, path, **body):
    connection = HTTPConnection("127.0.0.1", int(os.environ["REGISTRY_PORT"]))
    connection.request(method, path, json.dumps(body))
    return json.load(connection.getresponse())


class Tools:
    """Each public method is a tool, and its docstring is what the model is told."""

    def __init__(self, bus):
        self._bus, self._task, self._ledger = bus, None, []
        self.state, self.exhaustion_mode = "hypothesize", "none"

    def list_files(self):
        """List the workspace."""
        return sorted(path.name for path in Path().iterdir())

    def read_file(self, path):
        """Read a file."""
        return Path(path).read_text()

    def write_file(self, path, content):
        """Write a file."""
        return Path(path).write_text(content)

    def message_agent(self, agent, message):
        """Send a message to an agent, and wait for its answer."""
        if BUG == "misroutes":
            return self._bus.send(f"{agent}-x", message)
        self._bus.send(agent, message)
        return self._bus.receive(agent)["message"]

    def list_agents(self):
        """List the registered agents."""
        return registry("GET", "/agents")

    def spawn_agent(self, agent):
        """Start an agent."""
        return registry("POST", f"/agents/{agent}")

    def delete_agent(self, agent):
        """Stop an agent."""
        return registry("DELETE", f"/agents/{agent}")

    def set_hotpath(self, agent, hotpath):
        """Protect an agent from deletion, or end that."""
        return registry("POST", f"/agents/{agent}/hotpath", hotpath=hotpath)

    def checkpoint(self, progress_summary):
        """Record progress."""
        self._bus.emit("checkpoint", stream="autonomous:events", progress_summary=progress_summary)

    def critique(self, critique_type, reasoning):
        """Say why the last hypothesis failed."""
        self._bus.emit("critique", stream="autonomous:events", critique_type=critique_type, reasoning=reasoning)

    def hypothesize(self, task, hypothesis):
        """Begin an attempt at a task."""
        if task != self._task:
            self._task, self.state = task, "hypothesize"
        self._ledger.append({"task": task, "hypothesis": hypothesis, "outcome": "open"})
        self._bus.emit("ledger.appended", task=task, hypothesis=hypothesis)
        self._bus.emit("task.started", task=task)
        self._move("execute")

    def run_tests(self):
        """Run the workspace's tests."""
        done = subprocess.run([sys.executable, "-BS", "check.py"], capture_output=True, text=True)
        if self.state == "execute":
            self._move("test")
            if done.returncode == 0:
                self._move("conclude")
            else:
                self._settle("failed")
                self._move("conclude" if BUG == "ignores_tests" else "hypothesize", "test_failure")
        return {"passed": done.returncode == 0, "output": done.stdout + done.stderr}

    def request_final_review(self, summary):
        """Propose that the task is done, and wait for the reviewer."""
        self._move("propose")
        self._bus.emit("task.submitted", task=self._task)
        self._bus.emit("final_review", stream="autonomous:events", summary=summary)
        self._bus.send("reviewer", summary, task=self._task)
        verdict = self._bus.receive("reviewer")["message"]
        if verdict == "APPROVED":
            self._settle("accepted")
            self._bus.emit("task.completed", task=self._task)
        else:
            self._settle("rejected")
            self._move("hypothesize", "test_failure")
        return verdict

    def _move(self, state, exhaustion_mode="none"):
        move = {"from": self.state, "to": state, "exhaustion_mode": exhaustion_mode}
        self._bus.emit("state.changed", task=self._task, **move)
        self.state, self.exhaustion_mode = state, exhaustion_mode

    def _settle(self, outcome):
        self._ledger[-1]["outcome"] = outcome
        Path("ledger.json").write_text(json.dumps(self._ledger))
