"""`scrimmage check`."""

import shutil


def test_check_agrees_with_every_stored_run(mixed):
    again = mixed.scrimmage("check", "out", "--json")
    stored = {run["dir"]: run["status"] for test in mixed.tests.values() for run in test["runs"]}
    assert (again.code, {test["dir"]: test["status"] for test in again.json["tests"]}) == (1, stored)


def test_check_judges_by_other_rules_and_never_passes_a_cut_history(mixed):
    mixed.write("rules.yaml", "tasks: {plan: {}, add: {needs: plan}}\nrules: [dependencies_respected]")
    other = mixed.scrimmage("check", mixed.tests["self review"]["dir"], "--scenario", "rules.yaml", "--json")
    assert list(other.broken) == ["dependencies_respected"]
    history = shutil.copytree(mixed.path / mixed.tests["sound"]["dir"], mixed.path / "cut") / "history.jsonl"
    assert mixed.scrimmage("check", "cut").code == 0
    history.write_bytes(history.read_bytes()[:-5])
    cut = mixed.scrimmage("check", "cut")
    assert cut.code == 1 and "cut off" in cut.stdout
