"""The pytest plugin: its tests, its fixtures and its warnings."""

from tests.support.inner_pytest import run_pytest


def test_pytest_collects_scenarios_and_offers_the_fixtures(project):
    project.write(
        "team.yaml",
        """
        run: echo hello
        expected: {stdout: hello}
        cases: {sound: {}, wrong: {run: echo bye}, postponed: {skip: not today}}
        """,
    )
    project.write("later.yaml", "run: 'true'\nexpected: {}\ndependencies: [team-sound]".encode("utf-16"))
    project.write("alerts.yaml", "rules: [{alert: down}]\ngroups: []")
    project.write("table.yaml", "cases: [{input: 1, expected: 2}]")
    project.write(
        "test_own.py",
        """
        import os

        def test_fixtures(scrimmage_gateway, scrimmage_board):
            assert os.environ["ANTHROPIC_BASE_URL"] == scrimmage_gateway.url
            assert scrimmage_board.call("main", "list_tasks")["tasks"] == []
        """,
    )
    done = run_pytest(project)
    assert "1 failed, 3 passed, 1 skipped" in done.stdout, done.stdout
    assert "FAILED team.yaml::wrong" in done.stdout and "stdout does not contain 'hello'" in done.stdout
    assert "rerun:   scrimmage run team.yaml --id team-wrong" in done.stdout
    assert list(project.tmp.glob("scrimmage-*")) == []


def test_a_mistake_in_a_scenario_is_a_collection_error(project):
    project.write("team.yaml", "run: echo\nrules: [no_leeks]")
    done = run_pytest(project)
    assert done.returncode == 2 and "did you mean no_leaks?" in done.stdout and "Traceback" not in done.stdout


def test_other_peoples_tests_load_next_to_nothing_of_ours(project):
    project.write("compose.yaml", "services: {}")
    project.write(
        "test_own.py",
        """
        import sys

        def test_modules():
            ours = sorted(name for name in sys.modules if name.startswith(("scrimmage", "msgspec", "yaml")))
            assert ours == ["scrimmage", "scrimmage.testing", "scrimmage.testing.plugin"]
        """,
    )
    done = run_pytest(project)
    assert done.returncode == 0, done.stdout


CERTAIN = "run: 'true'\nrules: [no_leaks]"


def test_a_scenarios_warning_is_shown_and_never_hides_its_failure(project):
    project.write("ok.yaml", f"{CERTAIN}\nevents: [{{file: nope.jsonl}}]")
    project.write("bad.yaml", "run: exit 3\nrules: [no_leaks]\nevents: [{file: nope.jsonl}]")
    shown = run_pytest(project, "ok.yaml")
    assert shown.returncode == 0 and "nope.jsonl" in shown.stdout.partition("warnings summary")[2], shown.stdout
    assert "exited with 3" in run_pytest(project, "bad.yaml", "-W", "error").stdout


def test_the_fixture_fails_a_test_that_swallowed_an_unanswered_request(project):
    project.write(
        "test_own.py",
        """
        import os

        import httpx
        import pytest

        def ask(gateway, text):
            gateway.script([{"when": "hello", "steps": ["hi"]}])
            body = {"model": "m", "messages": [{"role": "user", "content": text}]}
            return httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body, timeout=None)

        def test_answered(scrimmage_gateway):
            ask(scrimmage_gateway, "hello")

        def test_swallowed(scrimmage_gateway):
            ask(scrimmage_gateway, "goodbye")

        @pytest.mark.scrimmage_unanswered
        def test_meant(scrimmage_gateway):
            assert ask(scrimmage_gateway, "goodbye").status_code == 400
        """,
    )
    done = run_pytest(project, "--strict-markers")
    assert "FAILED test_own.py::test_swallowed" in done.stdout and "1 failed, 2 passed" in done.stdout, done.stdout
    assert "nothing in the script answers main's request 1" in done.stdout
