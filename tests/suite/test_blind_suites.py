"""A suite does not pass for what its gates or shards never saw."""

import json

import pytest

from tests.support import wait_until

SCENARIO = """
    name: t
    run: "true"
    expected: {exit_code: 0}
    cases:
"""


def suite(*cases):
    return SCENARIO + "".join(f"      {case}\n" for case in cases)


def gates_of(outcome):
    return {gate["gate"]: (gate["outcome"], gate["message"]) for gate in outcome.json["gates"]}


def test_tests_that_a_failure_blocks_have_not_passed(project):
    gates = "{minimum_pass_rate: 50%, coverage_categories: {pay: 100%}, priorities: {low: 100%}}"
    project.write("scrimmage.yaml", f"quality_gates: {gates}")
    cases = suite(
        "sound: {category: pay, priority: low}",
        "first: {run: 'false'}",
        "second: {dependencies: [first], category: pay, priority: low}",
        "third: {dependencies: [second], priority: critical}",
    )
    outcome = project.run(cases)
    found = gates_of(outcome)
    assert (outcome.code, outcome.tests["third"]["blocked_by"]) == (1, "t-first")
    assert found["critical_tests_required"] == (
        "fail",
        "0 of 1 critical test passed (0%), and 100% must; 1 test did not run, since t-first failed",
    )
    assert [found[gate][0] for gate in ("coverage_categories.pay", "priorities.low")] == ["fail", "fail"]
    assert found["minimum_pass_rate"][0] == "warn"
    assert found["minimum_pass_rate"][1].endswith("2 tests did not run, since t-first failed")


@pytest.mark.parametrize(("strict", "code", "verdict"), [("false", 0, "warn"), ("true", 1, "fail")])
def test_a_critical_test_that_is_skipped_on_purpose_is_named(project, strict, code, verdict):
    project.write("scrimmage.yaml", f"quality_gates: {{}}\ndefaults: {{strict: {strict}}}")
    outcome = project.run(suite("a: {priority: critical}", "b: {priority: critical, skip: later}"))
    message = "1 of 1 critical test passed (100%); skipped: t-b"
    assert (outcome.code, gates_of(outcome)["critical_tests_required"]) == (code, (verdict, message))


def test_a_gate_that_no_test_of_the_project_falls_under_fails_also_over_shards(project):
    gates = "{coverage_categories: {recovry: 100%, Billing: 100%}, priorities: {high: 100%, low: 100%}}"
    project.write("scrimmage.yaml", f"quality_gates: {gates}")
    project.write("others/billing.yaml", suite("pays: {category: billing, priority: low}"))
    text = suite("a: {category: recovery}")
    outcome = project.run(text)
    found = gates_of(outcome)
    assert (outcome.code, outcome.test["status"]) == (1, "PASS")
    assert found["coverage_categories.recovry"] == ("fail", "no test has the category recovry; did you mean recovery?")
    assert found["priorities.high"][0] == "fail"
    assert [found[gate][0] for gate in ("coverage_categories.Billing", "priorities.low")] == ["warn", "warn"]
    for index in (1, 2):
        project.run(text, "--shard", f"{index}/2", "--out", f"shards/{index}")
    merged = project.scrimmage("report", "shards", "--json")
    assert (merged.code, merged.json["gates"]) == (1, outcome.json["gates"])


def test_gates_that_stand_over_only_some_of_the_scenarios_are_named(project):
    project.write("a/scrimmage.yaml", "quality_gates: {max_flaky_tests: 0}")
    project.write("a/one.yaml", suite("a: {}"))
    project.write("b/two.yaml", suite("b: {}"))
    outcome = project.scrimmage("run", "a", "b", "--json")
    verdict, message = gates_of(outcome)["quality_gates"]
    assert (outcome.code, verdict, message.startswith("those of a/scrimmage.yaml are not applied")) == (0, "warn", True)


def shards_gate(project):
    merged = project.scrimmage("report", "shards", "--json")
    assert merged.code == 1
    return gates_of(merged)["shards"][1]


def test_shards_of_different_selections_are_no_whole(project):
    text = suite("bad: {run: 'false'}", "ok: {}")
    project.run(text, "--shard", "1/2", "-k", "ok", "--out", "shards/1")
    project.run(text, "--shard", "2/2", "--out", "shards/2")
    assert shards_gate(project) == (
        "shards/1 and shards/2 come from different selections: only one of them includes t-bad"
    )
    for index in (1, 2):  # A summary need not tell its selection.
        file = project.path / f"shards/{index}/summary.json"
        summary = json.loads(file.read_text())
        del summary["selection"]
        file.write_text(json.dumps(summary))
    assert shards_gate(project) == "these shards were not split alike: more than one has t-ok"


def test_shards_merge_across_checkouts_even_if_one_ran_nothing_and_warn_of_another_version(project):
    text = "workspace: .\nrun: echo $SCENARIO_DIR\nexpected: {exit_code: 0}"
    checkouts = {"here": (1, text), "there": (2, f"# Elsewhere.\n{text}"), "later": (2, f"{text}\ntimeout: 9m")}
    for place, (index, version) in checkouts.items():
        file = project.write(f"{place}/t.yaml", version)
        assert project.scrimmage("run", file, "--shard", f"{index}/2", "--out", f"out/{place}").code == 0
    alike = project.scrimmage("report", "out/here", "out/there", "--json")
    assert (alike.code, alike.json["gates"]) == (0, [])
    unlike = project.scrimmage("report", "out/here", "out/later", "--json")
    assert (unlike.code, gates_of(unlike)["shards"]) == (
        0,
        ("warn", "out/here and out/later had different versions of t"),
    )
    assert project.scrimmage("report", "out/there").code == 2


def test_shards_with_different_gates_are_no_whole(project):
    text = suite("a: {}", "b: {}")
    project.run(text, "--shard", "1/2", "--out", "shards/1")
    project.write("scrimmage.yaml", "quality_gates: {max_flaky_tests: 0}")
    project.run(text, "--shard", "2/2", "--out", "shards/2")
    assert "different quality gates" in shards_gate(project)


def test_a_second_suite_in_one_folder_is_refused_at_the_start(project):
    text = """
        run: touch "$SCENARIO_DIR/started"; until test -e "$SCENARIO_DIR/go"; do sleep 0.05; done
        timeout: 10m
        expected: {exit_code: 0}
    """
    first = project.start("run", project.write("a.yaml", text), "--out", "same")
    wait_until((project.path / "started").exists)
    second = project.scrimmage("run", "a.yaml", "--out", "same", "--resume")
    project.write("go", "")
    assert (second.code, "another scrimmage is writing to same" in second.stderr) == (2, True)
    assert project.finish(first).code == 0
