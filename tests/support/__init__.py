"""Runs the real `scrimmage` command as a user would."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from functools import cache
from pathlib import Path

import pytest

from scrimmage.history import Event, History

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
PATIENCE = 180
"""Seconds after which a wait counts as a hang. Generous, since tests share a busy machine."""
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def need(program):
    """The program's path; skips the test without it."""
    return shutil.which(program, path=PATH) or pytest.skip(f"{program} is not installed")


def corpus(*parts):
    """A path in the folder of outside data; skips the test without it."""
    folder = os.environ.get("SCRIMMAGE_CORPUS") or pytest.skip("SCRIMMAGE_CORPUS does not name the outside data")
    return Path(folder, *parts)


@cache
def _namespace():
    command = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    command += ["sh", "-c", 'ip link set lo up && exec "$@"', "offline"]
    works = shutil.which("unshare") and subprocess.run([*command, "true"], capture_output=True).returncode == 0
    return command if works else None


def offline():
    """The prefix that runs a command with no network but its own loopback. Other people's agents run under it."""
    return _namespace() or pytest.skip("a network namespace cannot be made here (needs unshare and ip)")


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def history_of(*events):
    """A history from (type, agent, task, data) tuples, in which all but the type may be left off."""
    rows = [[event] if isinstance(event, str) else list(event) for event in events]
    rows = [row + [None] * (4 - len(row)) for row in rows]
    return History(
        Event(seq, seq / 10, type, "file", agent, task, data or {})
        for seq, (type, agent, task, data) in enumerate(rows, 1)
    )


class Outcome:
    """A finished command. The properties read the summary that --json printed."""

    def __init__(self, folder, code, stdout, stderr):
        self.folder, self.code, self.stdout, self.stderr = folder, code, stdout, stderr

    def __repr__(self):
        return f"exit {self.code}\n{self.stdout[-4000:]}\n{self.stderr[-4000:]}"

    @property
    def json(self):
        assert self.stdout.strip(), self
        return json.loads(self.stdout)

    @property
    def tests(self):
        """By case name."""
        return {test["name"].rpartition(" :: ")[2]: test for test in self.json["tests"]}

    @property
    def test(self):
        [test] = self.json["tests"]
        return test

    @property
    def broken(self):
        """The one test's failures, as check: message."""
        return {failure["check"]: failure["message"] for failure in self.test["failures"]}

    def dir(self, case=None):
        return self.folder / (self.tests[case] if case else self.test)["runs"][-1]["dir"]

    def history(self, case=None):
        return History.load(self.dir(case))


def _cache_with_shared_prices(path):
    """Loading the prices costs more than most runs do, so the projects of one pytest process keep them in one file."""
    own = path / "cache" / "scrimmage"
    own.mkdir(parents=True)
    (own / "prices.json").symlink_to(path.parent / "prices.json")
    return own.parent


class Project:
    """A user's folder, with a HOME and a TMPDIR of its own."""

    def __init__(self, path):
        self.path = path / "project"
        self.path.mkdir()
        (path / "home").mkdir()
        self.tmp = Path(tempfile.mkdtemp(prefix="st-"))  # Short, since a socket's path has a limit.
        self.env = {"PATH": PATH, "HOME": str(path / "home"), "TMPDIR": str(self.tmp), "LANG": "C.UTF-8"}
        self.env["XDG_CACHE_HOME"] = str(_cache_with_shared_prices(path))
        self._started = []

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return file

    def start(self, *arguments, env=None, network=True, **popen):
        """Starts `scrimmage ARGUMENTS`. With `network=False` it has only a loopback of its own."""
        command = [*([] if network else offline()), sys.executable, "-m", "scrimmage", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, cwd=self.path, env=self.env | (env or {}), **pipes | popen)
        self._started.append(process)
        return process

    def finish(self, process, input=None, timeout=PATIENCE * 3):
        stdout, stderr = process.communicate(input, timeout=timeout)
        return Outcome(self.path, process.returncode, stdout, stderr)

    def scrimmage(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def run(self, scenario, *arguments, **options):
        """`scrimmage run --json` on a scenario's path, or on its text."""
        file = scenario if isinstance(scenario, Path) else self.write("scenario.yaml", scenario)
        return self.scrimmage("run", file, "--json", *arguments, **options)

    def close(self):
        for process in self._started:
            if process.poll() is None:
                process.kill()
                process.wait()
        shutil.rmtree(self.tmp, ignore_errors=True)
