"""Gates that could never fail are named."""

from tests.support.suites import gates_of, suite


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
