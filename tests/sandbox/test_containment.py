"""However a run ends, none of its processes and none of its temporary folders remains."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from scrimmage.history import History, RunFolder
from scrimmage.sandbox.descendants import is_alive
from tests.support import wait_until

# Each child writes its pid outside the workspace once it is in place.
ESCAPERS = """
    note() { echo "echo \\$\\$ >> '$SCENARIO_DIR/pids'; exec sleep 600"; }
    env -i setsid sh -c "$(note)" </dev/null >/dev/null 2>&1 &
    sh -c "trap '' TERM INT HUP; $(note)" </dev/null >/dev/null 2>&1 &
    (sh -c "$(note)" &)   # An orphan that holds the output pipe open.
    mkdir -p locked/in && chmod 0 locked/in locked
    until [ "$(cat "$SCENARIO_DIR/pids" 2>/dev/null | wc -l)" = 3 ]; do sleep 0.02; done
"""


def escapers(project, then, **keys):
    project.write("team.sh", f"{ESCAPERS}\n    {then}\n")
    lines = [f"{key}: {value}" for key, value in keys.items()]
    return project.write("team.yaml", "\n".join(['run: sh "$SCENARIO_DIR/team.sh"', "expected: {}", *lines]))


def started(project):
    file = project.path / "pids"
    wait_until(lambda: file.exists() and file.read_text().count("\n") == 3, "the team's children")
    return [psutil.Process(int(pid)) for pid in file.read_text().split()]


def noted_pids(project):
    file = project.path / "pids"
    return [int(pid) for pid in file.read_text().split()] if file.exists() else []


def survivors(project, of=3):
    pids = noted_pids(project)
    assert len(pids) == of, "the team's children never started"
    return [p for p in psutil.process_iter() if p.pid in pids and is_alive(p) and p.name() == "sleep"]


def test_a_team_that_leaves_processes_fails_and_they_are_ended(project):
    outcome = project.run(escapers(project, "true"))
    assert list(outcome.broken) == ["no_leaks"], outcome
    assert len(outcome.history().of("process.leaked")) == 3
    assert (survivors(project), list(project.tmp.iterdir())) == ([], [])


def test_a_timeout_ends_everything_and_blames_no_leak(project):
    for seconds in (1, 4, 16, 64):  # Until the timeout comes after the children, however busy the machine is.
        (project.path / "pids").unlink(missing_ok=True)
        outcome = project.run(escapers(project, "sleep 600", timeout=seconds))
        if len(noted_pids(project)) == 3:
            break
    assert (outcome.code, outcome.test["status"], outcome.test["checks"]["no_leaks"]) == (1, "TIMEOUT", "pass")
    assert (survivors(project), list(project.tmp.iterdir())) == ([], [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_to_the_commands_process_group(project, number):
    def as_in_a_terminal():  # A test runner in the background inherits these as ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    file = escapers(project, "sleep 600")
    command = project.start("run", file, "--out", "out", start_new_session=True, preexec_fn=as_in_a_terminal)
    children = started(project)
    os.killpg(command.pid, number)
    outcome = project.finish(command)  # Returns when the worker, which shares the pipes, is gone too.
    assert outcome.code == (-signal.SIGKILL if number == signal.SIGKILL else 130), outcome
    assert (list(filter(is_alive, children)), list(project.tmp.iterdir())) == ([], [])
    history = History.load(RunFolder.find(project.path / "out").path)
    assert history.events[-1].data["reason"] == "interrupted"


def test_a_child_that_ends_soon_after_the_team_is_no_leak(project):
    # It ends when its parent has, and the scale gives it all the time that a busy machine needs.
    outcome = project.run(
        "run: (while kill -0 $$; do sleep 0.05; done; sleep 0.1) 2>/dev/null &\nexpected: {}",
        env={"SCRIMMAGE_TIME_SCALE": "50"},
    )
    assert outcome.code == 0, outcome


def test_hundreds_of_children_and_a_flood_of_output(project):
    outcome = project.run("""
        expected: {}
        cases:
          forks: {run: 'for n in $(seq 300); do sleep 600 & echo $! >> "$SCENARIO_DIR/pids"; done'}
          floods: {run: head -c 200000000 /dev/zero}
    """)
    assert len(outcome.history("forks").of("process.leaked")) == 300
    assert survivors(project, of=300) == []
    assert outcome.tests["floods"]["status"] == "PASS"
    assert outcome.tests["floods"]["warnings"] == ["only the first 64 MiB of main's stdout are kept"]
    assert (outcome.dir("floods") / "main.stdout.log").stat().st_size == 64 * 2**20


def test_other_processes_are_left_alone(project):
    with subprocess.Popen(["sleep", "600"]) as bystander:
        try:
            assert project.run("{run: sleep 600, timeout: 0.1, expected: {}}").test["status"] == "TIMEOUT"
            assert project.scrimmage("clean").stdout == "nothing was left behind\n"
            assert bystander.poll() is None
        finally:
            bystander.kill()


def test_clean_removes_what_a_double_kill_left_and_not_a_live_run(project):
    scenario = project.write("a.yaml", "{run: 'echo $$ > \"$SCENARIO_DIR/pid\"; exec sleep 600', expected: {}}")
    command = psutil.Process(project.start("run", scenario).pid)
    pid = project.path / "pid"
    team = psutil.Process(int(wait_until(lambda: pid.exists() and pid.read_text())))
    wait_until(lambda: team.name() == "sleep")
    assert project.scrimmage("clean").stdout == "nothing was left behind\n"
    ours = [command, *command.children()]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in ours:
            process.send_signal(number)
    wait_until(lambda: not any(map(is_alive, ours)))
    assert f"would end {team.pid}" in project.scrimmage("clean", "--dry-run").stdout and is_alive(team)
    assert f"ending {team.pid}: sleep 600" in project.scrimmage("clean").stdout
    wait_until(lambda: not is_alive(team))
    assert list(project.tmp.iterdir()) == []


def test_without_a_subreaper_orphans_are_found_by_session_or_home(project):
    project.write(
        "team.yaml",
        """
        run: |
          (sleep 600 & echo $! >> "$SCENARIO_DIR/pids")
          (setsid sleep 600 & echo $! >> "$SCENARIO_DIR/pids")
        expected: {}
        """,
    )
    as_on_macos = (
        "import sys, scrimmage.sandbox.descendants as d, scrimmage.cli as cli;"
        "d.become_subreaper = lambda: False; sys.exit(cli.main(['run', 'team.yaml']))"
    )
    done = subprocess.run([sys.executable, "-c", as_on_macos], cwd=project.path, env=project.env, capture_output=True)
    assert done.returncode == 1 and b"no_leaks" in done.stdout, done
    assert survivors(project, of=2) == []
