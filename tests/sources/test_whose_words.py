"""Only what the team says is its claim, and what a source could not read is reported without harm."""


def test_what_setup_and_teardown_print_is_no_claim(project):
    outcome = project.run("""
        setup: [echo DONE, echo SEEDED]
        services: {db: {run: sleep 600, ready: {command: echo DONE}}}
        run: touch out; echo DONE
        teardown: [printf DONE]
        events: [{stdout: {^DONE$: done.claimed, ^SEEDED$: seeded}}]
        verify: test -f out
        rules: [no_false_done, {eventually: seeded}]
    """)
    assert outcome.code == 0, outcome
    assert len(outcome.history().of("done.claimed")) == 1


def test_a_team_that_setup_started_is_still_heard(project):
    outcome = project.run("""
        setup: [mkfifo go, "(cat go; echo DONE) &"]
        steps: [echo > go, {wait: {event: done.claimed, within: 180}}]
        events: [{stdout: {^DONE$: done.claimed}}]
        verify: "false"
        rules: [no_false_done]
    """)
    assert "verify exited with 1" in outcome.broken["no_false_done"], outcome


def test_a_file_that_was_never_written_is_unmet(project):
    outcome = project.run("""
        run: echo {} > event.jsonl
        events: [{file: events.jsonl}]
        expected: {}
    """)
    [warning] = outcome.history().of("observed.warning")
    assert warning.data["unmet"]
    assert warning.data["message"].endswith("the nearest file is event.jsonl")


def test_a_line_is_redacted_before_it_is_cut(project):
    scenario = """
        run: printf '%050d %s\\n' 0 "$MY_KEY" > log; printf '"%050d %s"\\n' 0 "$MY_KEY" >> log
        pass_env: [MY_KEY]
        events: [{file: log}]
        expected: {}
    """
    outcome = project.run(scenario, env={"MY_KEY": "quince-marmalade-7"})
    stored = (outcome.dir() / "history.jsonl").read_text()
    assert stored.count("the line was skipped") == 2
    assert "quince" not in stored + outcome.stdout
