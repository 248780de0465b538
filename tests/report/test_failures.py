"""A failure shows its cause."""

import re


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
