"""What `scrimmage run` makes of a suite."""

import re

from tests.support.mixed_suite import ODD


def test_statuses(mixed):
    assert [(name, test["status"], test["attempts"], test["flaky"]) for name, test in mixed.tests.items()] == [
        ("sound", "PASS", 1, False),
        ("wrong", "FAIL", 1, False),
        ("after wrong", "SKIP", 0, False),
        ("after sound", "PASS", 1, False),
        ("postponed", "SKIP", 0, False),
        ("stuck", "TIMEOUT", 1, False),
        ("self review", "FAIL", 1, False),
        (ODD, "FAIL", 1, False),
        ("flaky", "PASS", 2, True),
        ("carried", "PASS", 2, True),
        ("hopeless", "FAIL", 3, False),
        ("repeated", "FAIL", 1, False),
    ]
    assert (mixed.console.code, mixed.summary["passed"], mixed.summary["format"]) == (1, False, 1)
    runs = [(run["seed"], run["status"]) for run in mixed.tests["repeated"]["runs"]]
    assert runs == [(7, "PASS"), (8, "FAIL"), (9, "PASS")]
    assert list(mixed.tmp.iterdir()) == list(mixed.path.glob("out/*/workspace")) == []


def test_the_failure_record(mixed):
    test = mixed.tests["wrong"]
    assert test["assertion"] == {"type": "exit_code", "expected": 0, "actual": 3}
    assert (test["failure_type"], test["category"], test["priority"]) == ("assertion", "recovery", "high")
    assert (mixed.path / test["log_file"]).read_text() == "hello\n"
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", test["timestamp"])
    assert mixed.tests["stuck"]["failure_type"] == "timeout"


def test_fail_fast_a_scaled_timeout_and_a_folder_that_is_used_twice(project):
    text = "run: 'true'\ntimeout: 60\nexpected: {}\ncases: {a: {}, b: {run: 'false'}, c: {}}"
    first = project.run(text, "--fail-fast", "--out", "out", env={"SCRIMMAGE_TIME_SCALE": "2"})
    assert [test["status"] for test in first.json["tests"]] == ["PASS", "FAIL", "SKIP"]
    second = project.run(text, "-k", ":: a", "--out", "out", "--time-scale", 3, env={"SCRIMMAGE_TIME_SCALE": "2"})
    assert (first.history("a").info["timeout"], second.history().info["timeout"]) == (120, 180)
