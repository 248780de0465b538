import json
import signal

import pytest

from tests.support import wait_until
from tests.support.lingering import LINGER, hear_ctrl_c, lingerers, living


def start(project, *arguments):
    """The second of three tests lingers, the first time only. Each run adds its case to the file `ran`."""
    scenario = {
        "run": 'echo $CASE >> "$SCENARIO_DIR/ran"',
        "env": {"NOTE": "${SCENARIO_DIR}/note"},
        "expected": {},
        "cases": {case: {"env": {"CASE": case}} for case in "abc"},
    }
    scenario["cases"]["b"]["run"] = f'{scenario["run"]}; test -e "$NOTE" && exit; {LINGER}'
    for later in "bc":  # So that a's result is in before b can be interrupted.
        scenario["cases"][later]["dependencies"] = ["a"]
    project.write("suite.yaml", json.dumps(scenario))
    return project.start("run", "suite.yaml", "--json", *arguments, preexec_fn=hear_ctrl_c)


def statuses(outcome):
    return [test["status"] for test in outcome.json["tests"]]


def test_ctrl_c_again_and_again_keeps_the_results_and_leaves_nothing(project):
    command = start(project)
    processes = lingerers(project.path / "note")
    command.send_signal(signal.SIGINT)
    wait_until(lambda: not living(processes[1:2]), "the clean-up to begin")
    wait_until(lambda: command.send_signal(signal.SIGINT) or command.poll() is not None, "the command to end")
    outcome = project.finish(command)
    assert (outcome.code, statuses(outcome), outcome.json["passed"]) == (130, ["PASS", "SKIP", "SKIP"], False)
    assert "--resume" in outcome.stderr
    assert living(processes) == list(project.tmp.iterdir()) == []

    resumed = project.finish(start(project, "--resume"))
    assert (resumed.code, statuses(resumed), resumed.json["dir"]) == (0, ["PASS"] * 3, outcome.json["dir"])
    assert (project.path / "ran").read_text().split() == ["a", "b", "b", "c"]
    assert len(list(project.path.glob(".scrimmage/*/*/history.jsonl"))) == 3


def test_resume_after_sigkill_runs_again_what_was_cut_off_or_edited(project):
    command = start(project, "--out", "out")
    processes = lingerers(project.path / "note")
    command.kill()
    project.finish(command)
    wait_until(lambda: not living(processes), "the run to end")
    assert statuses(project.finish(start(project, "--out", "out", "--resume"))) == ["PASS"] * 3
    file = project.path / "suite.yaml"
    file.write_text(file.read_text().replace('"CASE": "c"', '"CASE": "edited"'))
    assert project.scrimmage("run", file, "--out", "out", "--resume").code == 0
    assert (project.path / "ran").read_text().split() == ["a", "b", "b", "c", "edited"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_killed_worker_leaves_nothing_and_the_suite_goes_on(project, jobs):
    command = start(project, "-j", jobs)
    processes = lingerers(project.path / "note")
    processes[0].kill()
    outcome = project.finish(command)
    assert (outcome.code, statuses(outcome)) == (3, ["PASS", "ERROR", "PASS"])
    assert "killed by signal 9" in outcome.tests["b"]["failures"][0]["message"]
    assert living(processes) == list(project.tmp.iterdir()) == []
