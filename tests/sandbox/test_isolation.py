"""`isolation: sandbox`. Everything that it is shown to keep out of reach is made by these tests."""

import shutil
import signal
import socket
import subprocess

import psutil
import pytest

from scrimmage.sandbox.descendants import is_alive
from tests.support import need, wait_until
from tests.support.table import Case, check_case, run_table

SCENARIO = """
    isolation: sandbox
    pass_env: [OUTSIDE_*]
    rules: [no_leaks]
"""
SERVER = """
    import signal, socket, sys
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    print("up")
    while True:
        with server.accept()[0] as line:
            line.recv(9999)
            line.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\ninside")
"""
CLIENT = """
    import os, socket, sys
    host, _, path = os.environ["SCRIMMAGE_URL"].removeprefix("http://").partition("/")
    line = socket.create_connection(("127.0.0.1", int(sys.argv[1] if sys.argv[1:] else host.split(":")[1])))
    line.sendall(f"GET /{path}/v1/models HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n".encode())
    print("connected" if sys.argv[1:] else line.recv(99).decode())
"""
CALL = 'python -I -S "$SCENARIO_DIR/client.py"'
CASES = {
    "gateway": Case(f"run: {CALL}\nexpected: {{stdout: 200 OK}}"),
    "exit code": Case("run: exit 5\nexpected: {exit_code: 5}"),
    "no other network": Case(f"run: {CALL} $OUTSIDE_PORT\nexpected: {{exit_code: 1, stderr: refused}}"),
    "direct has the network": Case(f"models: direct\nrun: {CALL} $OUTSIDE_PORT"),
    "a port that is taken outside": Case(
        """
        services: {s: {run: [python, -IuS, "${SCENARIO_DIR}/server.py", "${OUTSIDE_PORT}"], ready: up, grace: 3m}}
        steps: [{http: "http://127.0.0.1:${OUTSIDE_PORT}", reply: inside}]
        expected: {state: {processes: [{name: server.py, count: 1}]}}"""
    ),
    "read-only host": Case('run: touch "$SCENARIO_DIR/x"\nexpected: {exit_code: 1, stderr: Read-only}'),
    "home is hidden": Case('run: test ! -e "$OUTSIDE_HOME/diary" && touch "$HOME/x" "$TMPDIR/x"'),
    "own processes only": Case("run: test ! -e /proc/$OUTSIDE_PID/cwd/bystander"),
    "signals between commands": Case(
        """
        setup: ['sleep 600 & echo $! > pid; until grep -aq ^sleep /proc/$!/cmdline; do :; done']
        steps:
          - expect: {state: {processes: [{name: sleep, pidfile: pid}]}}
          - kill $(cat pid)
          - wait: {until: {expect: {state: {processes: [{name: sleep, running: false}]}}}}"""
    ),
    "leak": Case("run: (setsid sleep 600 &)", "no_leaks", "sleep 600"),
    "workspaces": Case(
        """
        workspaces: {a: null, b: null}
        services:
          s: {run: echo x > note; echo $$ > /tmp/pid; echo up; exec sleep 600, ready: up, workspace: a, grace: 3m}
        steps:
          - {run: cat "$WORKSPACE_A/note", workspace: a}
          - {run: cat "$WORKSPACE_A/note", workspace: b, exit_code: 1}
          - {run: cat /proc/$(cat /tmp/pid)/cwd/note, workspace: b, exit_code: 1}"""
    ),
    "a roster with verify": Case(
        "agents: {builder: {backend: builtin}}\ntasks: {a: {}}\nverify: 'true'\nrules: [tasks_completed, no_false_done]"
    ),
    "own tmp": Case("steps: [{write: {path: /tmp/given, content: x}}, grep x /tmp/given]"),
    "link out": Case(
        'run: ln -s "$OUTSIDE_HOME/diary" link\nexpected: {state: {files: [{path: link, content: dear}]}}',
        "state.files",
        "leads out of the sandbox",
    ),
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    need("bwrap")
    home = tmp_path_factory.mktemp("home")
    (home / "diary").write_text("dear")
    (home / "bystander").touch()
    with socket.create_server(("127.0.0.1", 0)) as outside, subprocess.Popen(["cat"], stdin=-1, cwd=home) as bystander:
        env = {"HOME": str(home), "OUTSIDE_HOME": str(home), "OUTSIDE_PID": str(bystander.pid)}
        env["OUTSIDE_PORT"] = str(outside.getsockname()[1])
        yield from run_table(tmp_path_factory, SCENARIO, CASES, {"server.py": SERVER, "client.py": CLIENT}, env=env)


@pytest.mark.parametrize("name", CASES)
def test_sandbox(outcome, name):
    check_case(outcome, name, CASES[name])


def test_a_service_is_signalled_through_the_launchers(outcome):
    [exited] = outcome.history("a port that is taken outside").of("process.exited")
    assert exited.data["exit_code"] == 7


def test_nothing_outlives_a_killed_command(project):
    need("bwrap")
    scenario = "{isolation: sandbox, run: 'setsid sleep 600 & touch up; wait', rules: [no_leaks]}"
    command = project.start("run", project.write("s.yaml", scenario))
    wait_until(lambda: list(project.tmp.glob("*/workspace/up")))
    started = psutil.Process(command.pid).children(recursive=True)
    command.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, started)) and not list(project.tmp.iterdir()))


@pytest.mark.parametrize(("bwrap", "says"), [(None, "install bubblewrap"), ("echo not allowed >&2", "(not allowed)")])
def test_without_a_sandbox_nothing_runs(project, bwrap, says):
    (project.path / "bin").mkdir()
    (project.path / "bin/nsenter").symlink_to(shutil.which("true"))
    if bwrap:
        project.write("bin/bwrap", f"#!/bin/sh\n{bwrap}\nexit 1\n").chmod(0o755)
    scenario = "{isolation: sandbox, run: ': > $SCENARIO_DIR/ran', rules: [no_leaks]}"
    outcome = project.run(scenario, env={"PATH": str(project.path / "bin")})
    assert (outcome.code, outcome.test["status"]) == (2, "ERROR") and says in outcome.broken["run"]
    assert not (project.path / "ran").exists()
