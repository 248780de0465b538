"""An exploration says what none of its runs met, and nothing of what only some of them missed."""

import pytest

from tests.support.races import scenario, team

RETRIES = """
    import time
    try:
        ask("a", "write the report")
    except ModelError as error:
        time.sleep(error.retry_after or 0)
        ask("a", "write the report")
        ask("a", "apologise for the delay")
"""
SCRIPT = {"a": [{"when": "apologise", "steps": ["sorry"]}, "fine"]}


@pytest.fixture
def file(project):
    team(project, "retries", RETRIES)
    return scenario(project, {"retries": {}}, script=SCRIPT, rules=["backs_off"])


def test_what_no_run_met_is_a_warning(project, file):
    outcome = project.scrimmage("explore", file, "--json", "--runs", 2)
    entry, rule = outcome.test["warnings"]
    assert outcome.code == 0, outcome
    assert "apologise" in entry
    assert rule.startswith("backs_off: no request was refused")


def test_it_fails_a_strict_test_and_so_does_the_replay(project, file):
    outcome = project.scrimmage("explore", file, "--json", "--runs", 2, "--strict")
    assert (outcome.code, list(outcome.broken)) == (1, ["evidence"]), outcome
    assert "regression" not in outcome.json["exploration"]["t-retries"]
    assert list(project.scrimmage("replay", outcome.dir(), "--json").broken) == ["evidence"]


def test_runs_with_and_without_a_fault_vouch_for_each_other(project, file):
    outcome = project.scrimmage("explore", file, "--json", "--runs", 4, "--strict", "--fault-kind", "http")
    assert (outcome.code, outcome.test["warnings"]) == (0, []), outcome
    assert project.scrimmage("check", outcome.dir()).code == 0
