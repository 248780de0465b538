"""A failure shows its cause."""

import re

import pytest

from scrimmage.history import Failure
from scrimmage.report.failure_state import state_at
from scrimmage.report.stack_traces import stack_traces_in
from tests.support import need
from tests.support.runs import store_run


def test_a_failure_names_the_rule_the_agent_the_events_and_the_way_to_rerun(mixed):
    story = mixed.console.stdout.partition("\nFAIL team :: self review  team.yaml:11\n")[2].partition("\n\n")[0]
    assert re.fullmatch(
        r"  reviewer_is_not_author: ann .*add.*\n"
        r" +#\d+ +[\d.]+s  ann  task.submitted   add\n"
        r" +#\d+ +[\d.]+s  ann  review.approved  add\n"
        r"  history: scrimmage show out/team-self-review\n"
        r"  rerun:   scrimmage run team.yaml --id team-self-review --seed 7",
        story,
    ), mixed.console
    assert re.search(
        r"4 passed \(2 flaky\), 5 failed, 1 timed out, 2 skipped in .*scripted models", mixed.console.stdout
    )


def test_a_failed_setup_is_retried_and_its_consequences_are_only_listed(project):
    text = """
        setup: exit 1
        run: "true"
        script: {main: hello}
        faults: [{do: http, status: 500}]
        tasks: {a: {}}
        rules: [tasks_completed]
        retry: {max_attempts: 2, backoff: 0}
    """
    shown = project.scrimmage("run", project.write("a.yaml", text)).stdout
    assert "attempts: FAIL, FAIL" in shown and "so these did not pass either: tasks_completed" in shown
    assert "never completed" not in shown


def test_the_traceback_of_a_service_that_lives_on_is_named_and_quoted(project):
    text = """
        services:
          worker: {run: "python3 -c '1/0'; seq 50 >&2; echo up; exec sleep 600", ready: up}
        steps: [{wait: {event: task.completed, within: 0.1}}]
        expected: {}
    """
    shown = project.scrimmage("run", project.write("a.yaml", text), "--out", "out", "--junit", "junit.xml").stdout
    assert "traceback in out/a/worker.stderr.log" in shown and "│ ZeroDivisionError: division by zero" in shown
    assert "ZeroDivisionError" in (project.path / "junit.xml").read_text()
    test = project.run(text).test
    assert test["log_file"].endswith("worker.stderr.log") and test["tracebacks"][0]["text"].endswith("by zero")


def test_an_exit_code_names_the_members_of_an_exception_group(project):
    project.write("team.py", "raise ExceptionGroup('crew', [ValueError('bad id'), KeyError('goal')])")
    outcome = project.run("{run: python3 $SCENARIO_DIR/team.py, expected: {exit_code: 0}}")
    assert outcome.broken["exit_code"].endswith("says: KeyError: 'goal' (with ValueError: bad id)")


@pytest.mark.parametrize(
    "trace",
    [
        "TypeError: no plan\nfor ann\n    at plan (/app/team.js:3:9)\n    at async Promise.all (index 0)",
        'Exception in thread "main" java.lang.Error: a\n\tat T.main(T.java:3)\nCaused by: b.C\n\t... 1 more',
        "Unhandled exception. System.Exception: no plan\n   at Team.Main() in /app/Team.cs:line 3",
        "panic: no plan\n\ngoroutine 1 [running]:\nmain.main()\n\t/app/team.go:3 +0x1d",
        "team.rb:3:in `plan': no plan (RuntimeError)\n\tfrom team.rb:5:in `<main>'",
        '  File "/app/team.py", line 1\n    def\n       ^\nSyntaxError: invalid syntax',
        "thread 'main' panicked at src/main.rs:3:5:\nno plan",
    ],
)
def test_the_stack_traces_of_other_runtimes_are_found(trace):
    assert list(stack_traces_in(f"starting\n  at 10:30:00 sharp\n{trace}\nnote: over\n")) == [trace]


def test_a_failure_has_the_stack_trace_of_a_node_program(project):
    need("node")
    project.write("team.js", "function plan() { throw new TypeError('no plan') }\nplan()")
    [trace] = project.run("{run: node $SCENARIO_DIR/team.js, expected: {}}", "--junit", "j.xml").test["tracebacks"]
    assert "stderr ends with" not in (project.path / "j.xml").read_text()
    assert trace["text"].startswith("TypeError: no plan\n    at plan (")


def test_a_failure_has_the_state_from_before_the_clean_up(project):
    text = """
        services: {worker: {run: "echo up; exec sleep 600", ready: up}}
        setup:
          - write: {path: log, content: '{"type": "task.started", "agent": "ann", "task": "parser"}'}
          - echo >> log
        events: [{file: log}]
        teardown: [rm log]
        expected: {}
        cases:
          step: {steps: [{wait: task.started}, exit 1]}
          end: {run: exit 1, expected: {state: {files: [{path: log, content: parser}]}}}
          sound: {run: "true"}
    """
    tests = project.run(text, "--junit", "junit.xml").tests
    for name in ("step", "end"):
        state = tests[name]["state_snapshot"]
        assert (state["processes"], state["agents"]["ann"]["tasks"]) == (["worker"], ["parser"]), name
    assert "task.started" in tests["end"]["state_snapshot"]["observed"][0]["text"]
    assert "state_snapshot" not in tests["sound"]
    assert re.search(r"tasks: parser \w+ \(ann\)\n +running: worker", (project.path / "junit.xml").read_text())


def test_the_state_at_a_timeout_has_what_was_still_running(tmp_path):
    started = ("process.started", None, None, {"name": "main", "pid": 7})
    stopped = ("process.exited", None, None, {"name": "main", "pid": 7, "exit_code": 143, "stopped": True})
    folder = store_run(tmp_path, "slow", "TIMEOUT", [started, stopped])
    assert state_at(Failure("timeout", "too slow", [4]), str(folder.path))["processes"] == ["main"]


def test_a_rule_that_crashes_has_its_stack_trace(project):
    project.write("rules.py", "def fair(history):\n    return share()\ndef share():\n    return 1 / 0")
    failure = project.run("{run: echo, rules: [{python: 'rules.py:fair'}]}").test["failures"][0]
    assert "in fair" in failure["actual"] and "in share" in failure["actual"]
