"""Shards add up to one suite, or are refused."""

import json
import os

from scrimmage.suite.merging import merge_suites
from tests.support.suites import gates_of, suite


def test_gates_decide_the_exit_code_and_are_applied_once_over_shards(project, monkeypatch):
    project.write("scrimmage.yaml", "quality_gates: {metrics: {model_calls: {max: 0}}}")
    text = "run: 'true'\nexpected: {}\ncases: {bad: {run: 'false'}, " + ", ".join(f"c{n}: {{}}" for n in range(9)) + "}"
    whole = project.run(text)
    outcomes = [("minimum_pass_rate", "warn"), ("metrics.model_calls", "pass")]
    assert (whole.code, [(gate["gate"], gate["outcome"]) for gate in whole.json["gates"]]) == (0, outcomes)
    monkeypatch.chdir(project.path)
    os.mkdir("downloads")
    for index in (1, 2):
        shard = project.run(text, "--shard", f"{index}/2", "--out", "out")
        assert (len(shard.tests), shard.json["gates"]) == (5, [])
        os.rename("out", f"downloads/{index}")
    merged = merge_suites(["downloads"])
    assert (merged.passed, len(merged.tests), [(g.gate, g.outcome) for g in merged.gates]) == (True, 10, outcomes)
    partial = merge_suites(["downloads/2"])
    assert (partial.passed, partial.gates[0].message) == (False, "shard 1/2 is missing")
    os.remove("scrimmage.yaml")
    project.run(text, "--shard", "1/1", "-k", "bad", "--out", "ungated")
    assert [project.scrimmage("report", folder).code for folder in ("downloads", "ungated")] == [0, 1]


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
