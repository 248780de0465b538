"""Arguments, exit codes and start-up."""

import json
import os
import re
import shlex

import pytest

from scrimmage.cli.overview import COMMANDS


def test_the_rerun_command_runs_that_test_alone_and_json_is_all_of_stdout(mixed):
    again = mixed.scrimmage(*shlex.split(mixed.tests["repeated"]["rerun"])[1:], "--json")
    assert [run["status"] for run in again.test["runs"]] == ["PASS", "FAIL", "PASS"]
    assert again.json == json.loads((mixed.path / again.json["dir"] / "summary.json").read_text())
    assert again.json["dir"].startswith(".scrimmage/")


def test_list_and_validate_run_nothing(project):
    project.write("a.yaml", "run: touch $SCENARIO_DIR/ran\nexpected: {}\ncases: {x: {tags: t}, y: {}}")
    assert project.scrimmage("validate", ".").stdout == "valid: 2 tests in 1 file\n"
    assert project.scrimmage("list", ".", "--tag", "t").stdout == "a :: x  a-x · a.yaml:3 · #t\n"
    assert [test["test_id"] for test in project.scrimmage("list", ".", "--json").json["tests"]] == ["a-x", "a-y"]
    assert os.listdir(project.path) == ["a.yaml"]
    project.write("a.yaml", "run: x\nexpectd: {}")
    invalid = project.scrimmage("validate", ".", "--json")
    assert (invalid.code, [(error["line"], error["fix"]) for error in invalid.json["errors"]]) == (
        2,
        [(2, "did you mean expected?")],
    )


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["-k", "nothing"], 4, "fits none of the 12 tests"),
        (["missing.yaml"], 2, "missing.yaml does not exist"),
        (["--shard", "3/2"], 2, "expected I/N"),
        (["--repeat", "0"], 2, "a whole number from 1"),
        (["--on", "localhost"], 2, "dask://HOST:PORT"),
        (["--out", "team.yaml/out"], 2, "cannot make the folder"),
        (["--junit", "out"], 2, "out is a folder"),
    ],
)
def test_exit_codes(mixed, arguments, code, said):
    outcome = mixed.scrimmage("run", "team.yaml", *arguments)
    assert (outcome.code, said in outcome.stderr, "Traceback" in outcome.stderr) == (code, True, False), outcome


def test_a_trivial_run_imports_nothing_heavy(project):
    outcome = project.run("run: 'true'\nexpected: {}", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}
    assert "scrimmage.suite.pool" in imported
    assert not imported & {"distributed", "httpx", "mcp", "genai_prices", "jsonpath", "pytest", "xml", "tarfile"}


def test_help_imports_nothing_heavy_and_a_wrong_command_gets_a_hint(project):
    imports = project.scrimmage("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "explore" in imports.stdout and "msgspec" not in imports.stderr and "asyncio" not in imports.stderr
    wrong = project.scrimmage("explor")
    assert (wrong.code, wrong.stderr) == (2, 'no command is called "explor"; did you mean explore?\n')


def test_help_leads_with_four_commands_to_copy_and_lists_every_other(project):
    text = project.scrimmage("--help").stdout
    assert re.findall(r"^ +scrimmage (\w+) ", text, re.MULTILINE) == ["hunt", "init", "run", "report"]
    assert re.findall(r"^  (\w+)  ", text, re.MULTILINE) == list(COMMANDS)


def test_paths_may_follow_flags_and_an_unknown_flag_is_named(project):
    for name in "ab":
        project.write(f"{name}.yaml", "{run: 'true', expected: {}}")
    assert len(project.scrimmage("list", "a.yaml", "--json", "b.yaml").json["tests"]) == 2
    wrong = project.scrimmage("list", "a.yaml", "--jsn")
    assert wrong.code == 2 and "--jsn" in wrong.stderr


def test_check_closes_the_files_of_a_users_rule(project):
    rules = """
        from scrimmage import Verdict
        notes = open(__file__ + ".notes", "w")
        def noted(history):
            notes.write("judged")
            return Verdict.passed()
    """
    project.write("rules.py", rules)
    ran = project.run("run: 'true'\nrules: [{python: 'rules.py:noted'}]")
    assert project.scrimmage("check", ran.dir()).code == 0
    assert (project.path / "rules.py.notes").read_text() == "judged"


def test_a_bad_file_does_not_keep_the_others_from_being_listed(project):
    project.write("a.yaml", "{id: first, run: echo, expected: {stdot: hi}}")
    project.write("b.yaml", "{run: echo, expected: {}, dependencies: [first]}")
    project.write("c.yaml", "run: [echo\nexpected: {}")
    shown = project.scrimmage("list", ".")
    assert (shown.code, shown.stdout.split()[0]) == (2, "b") and 'a.yaml:1:35: unknown key "stdot"' in shown.stderr
    listed = project.scrimmage("list", ".", "--json")
    assert (listed.code, [test["name"] for test in listed.json["tests"]]) == (2, ["b"])
    assert [error["file"] for error in listed.json["errors"]] == ["a.yaml", "c.yaml"]
    assert project.scrimmage("list", ".", "-k", "first").code == 2
