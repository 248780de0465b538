"""`scrimmage run`, and the commands that read what it stored."""

import json
import os
import pty
import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from tests.support import Project

SUITE = r"""
    name: team
    run: echo hello
    expected: {stdout: hello}
    cases:
      sound: {tags: [smoke]}
      wrong: {run: "echo hello; exit 3", category: recovery, priority: high}
      after wrong: {dependencies: [wrong]}
      after sound: {dependencies: [sound]}
      postponed: {skip: not today}
      stuck: {run: sleep 600, timeout: 0.1}
      self review:
        run: |
          echo hello
          echo '{"type": "task.started", "agent": "ann", "task": "add"}' >> log
          echo '{"type": "state.changed", "agent": "ann", "from": "plan", "to": "build"}' >> log
          echo '{"type": "task.submitted", "agent": "ann", "task": "add"}' >> log
          echo '{"type": "review.approved", "agent": "ann", "task": "add"}' >> log
        events: {file: log}
        rules: [reviewer_is_not_author]
        retry: {on_conditions: [state_mismatch, output_mismatch, exit_code_mismatch], backoff: 0}
      "odd <b>, 100%": {run: "printf '\\033[2J\\001\\n\\n::error::</pre> ]]> ##[error]\\n'"}
      flaky: &again
        run: echo hello; echo x >> tally; test $SCRIMMAGE_ATTEMPT = 2
        retry: {on_conditions: exit_code_mismatch, backoff: 0}
        expected: {state: {files: {path: tally, content: {exact: x}}}}
      carried:
        <<: *again
        retry: {on_conditions: exit_code_mismatch, backoff: 0, reset_state: false}
        expected: {state: {files: {path: tally, content: {exact: "x\nx"}}}}
      hopeless: {<<: *again, run: exit 1, expected: {stdout: null}}
      repeated: {run: "echo hello; test $SCRIMMAGE_SEED != 8", repeat: 3}
"""
ODD = "odd <b>, 100%"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("suite"))
    project.write("team.yaml", SUITE)
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.path / "job.md")}
    flags = ["-j", 2, "--seed", 7, "--out", "out", "--junit", "reports/junit.xml"]
    project.console = project.scrimmage("run", "team.yaml", *flags, env=github)
    project.summary = json.loads((project.path / "out/summary.json").read_text())
    project.tests = {test["name"].removeprefix("team :: "): test for test in project.summary["tests"]}
    yield project
    project.close()


def test_statuses(suite):
    assert [(name, test["status"], test["attempts"], test["flaky"]) for name, test in suite.tests.items()] == [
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
    assert (suite.console.code, suite.summary["passed"], suite.summary["format"]) == (1, False, 1)
    runs = [(run["seed"], run["status"]) for run in suite.tests["repeated"]["runs"]]
    assert runs == [(7, "PASS"), (8, "FAIL"), (9, "PASS")]
    assert list(suite.tmp.iterdir()) == list(suite.path.glob("out/*/workspace")) == []


def test_the_failure_record(suite):
    test = suite.tests["wrong"]
    assert test["assertion"] == {"type": "exit_code", "expected": 0, "actual": 3}
    assert (test["failure_type"], test["category"], test["priority"]) == ("assertion", "recovery", "high")
    assert (suite.path / test["log_file"]).read_text() == "hello\n"
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", test["timestamp"])
    assert suite.tests["stuck"]["failure_type"] == "timeout"


def test_a_failure_names_the_rule_the_agent_the_events_and_the_way_to_rerun(suite):
    story = suite.console.stdout.partition("\nFAIL team :: self review  team.yaml:11\n")[2].partition("\n\n")[0]
    assert re.fullmatch(
        r"  reviewer_is_not_author: ann .*add.*\n"
        r" +#\d+ +[\d.]+s  ann  task.submitted   add\n"
        r" +#\d+ +[\d.]+s  ann  review.approved  add\n"
        r"  history: scrimmage show out/team-self-review\n"
        r"  rerun:   scrimmage run team.yaml --id team-self-review --seed 7",
        story,
    ), suite.console
    assert re.search(
        r"4 passed \(2 flaky\), 5 failed, 1 timed out, 2 skipped in .*scripted models", suite.console.stdout
    )


def test_the_rerun_command_runs_that_test_alone_and_json_is_all_of_stdout(suite):
    again = suite.scrimmage(*shlex.split(suite.tests["repeated"]["rerun"])[1:], "--json")
    assert [run["status"] for run in again.test["runs"]] == ["PASS", "FAIL", "PASS"]
    assert again.json == json.loads((suite.path / again.json["dir"] / "summary.json").read_text())
    assert again.json["dir"].startswith(".scrimmage/")


def test_a_teams_text_cannot_drive_the_terminal_or_the_ci_runner(suite):
    assert "\x1b" not in suite.console.stdout and "│ \\x1b[2J\\x01" in suite.console.stdout
    commands = [line for line in suite.console.stdout.splitlines() if line.lstrip().startswith("::")]
    assert sorted(line.split()[0] for line in commands) == ["::error"] * 6 + ["::warning"] * 2
    assert any(
        re.match(r"::error file=team.yaml,line=21,title=FAIL team %3A%3A odd <b>%2C 100%25::", c) for c in commands
    )
    assert all("##[" not in line for line in suite.console.stdout.splitlines() if line not in commands)
    page = (suite.path / "job.md").read_text()
    assert page.startswith("### Scrimmage failed") and "<b>" not in page and page.count("</pre>") == 6


def test_junit_has_the_reasons_and_only_what_its_schema_allows(suite):
    root = ElementTree.parse(suite.path / "reports/junit.xml").getroot()
    allowed = {  # From junit-10.xsd.
        "testsuites": ({"testsuite"}, {"name", "time", "tests", "failures", "errors"}),
        "testsuite": (
            {"properties", "testcase"},
            {"name", "tests", "failures", "errors", "skipped", "time", "timestamp", "file"},
        ),
        "properties": ({"property"}, set()),
        "property": (set(), {"name", "value"}),
        "testcase": (
            {"skipped", "error", "failure", "rerunFailure", "flakyFailure", "system-out"},
            {"name", "time", "classname"},
        ),
    }
    for element in root.iter():
        children, attributes = allowed.get(element.tag, (set(), {"message", "type"}))
        assert {child.tag for child in element} <= children and set(element.attrib) <= attributes
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
    assert [root[0].get(count) for count in ("tests", "failures", "errors", "skipped")] == ["12", "6", "0", "2"]
    cases = {case.get("name").removeprefix("team :: "): case for case in root.iter("testcase")}
    assert cases["self review"][0].get("message").startswith("reviewer_is_not_author: ann")
    assert "review.approved" in cases["self review"][0].text and "]]>" in cases[ODD][0].text
    assert cases["postponed"][0].get("message") == "not today"
    assert [child.tag for child in cases["flaky"]] == ["flakyFailure"]
    assert [child.tag for child in cases["hopeless"]] == ["failure", "rerunFailure", "rerunFailure"]


def test_show_marks_the_cited_events_and_goes_back_in_time(suite):
    run = suite.tests["self review"]["dir"]
    lines = suite.scrimmage("show", run, "--agent", "ann").stdout.splitlines()
    assert [(line[0], line[1:].split()[3]) for line in lines[:4]] == [
        (" ", "task.started"),
        (" ", "state.changed"),
        ("→", "task.submitted"),
        ("→", "review.approved"),
    ]
    seq = lines[1].split()[0].removeprefix("#")
    moment = suite.scrimmage("show", run, "--at", seq, "--json").json
    assert (moment["tasks"]["add"]["state"], moment["agents"]["ann"]["tasks"]) == ("in_progress", ["add"])
    assert re.search(r"^ann +active +build +add", suite.scrimmage("show", run, "--at", seq).stdout, re.MULTILINE)
    beyond = suite.scrimmage("show", run, "--at", 999)
    assert beyond.code == 2 and "no event 999" in beyond.stderr


def test_check_agrees_with_every_stored_run(suite):
    again = suite.scrimmage("check", "out", "--json")
    stored = {run["dir"]: run["status"] for test in suite.tests.values() for run in test["runs"]}
    assert (again.code, {test["dir"]: test["status"] for test in again.json["tests"]}) == (1, stored)


def test_check_judges_by_other_rules_and_never_passes_a_cut_history(suite):
    suite.write("rules.yaml", "tasks: {plan: {}, add: {needs: plan}}\nrules: [dependencies_respected]")
    other = suite.scrimmage("check", suite.tests["self review"]["dir"], "--scenario", "rules.yaml", "--json")
    assert list(other.broken) == ["dependencies_respected"]
    history = shutil.copytree(suite.path / suite.tests["sound"]["dir"], suite.path / "cut") / "history.jsonl"
    assert suite.scrimmage("check", "cut").code == 0
    history.write_bytes(history.read_bytes()[:-5])
    cut = suite.scrimmage("check", "cut")
    assert cut.code == 1 and "cut off" in cut.stdout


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
def test_exit_codes(suite, arguments, code, said):
    outcome = suite.scrimmage("run", "team.yaml", *arguments)
    assert (outcome.code, said in outcome.stderr, "Traceback" in outcome.stderr) == (code, True, False), outcome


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


def test_fail_fast_a_scaled_timeout_and_a_folder_that_is_used_twice(project):
    text = "run: 'true'\ntimeout: 60\nexpected: {}\ncases: {a: {}, b: {run: 'false'}, c: {}}"
    first = project.run(text, "--fail-fast", "--out", "out", env={"SCRIMMAGE_TIME_SCALE": "2"})
    assert [test["status"] for test in first.json["tests"]] == ["PASS", "FAIL", "SKIP"]
    second = project.run(text, "-k", ":: a", "--out", "out", "--time-scale", 3, env={"SCRIMMAGE_TIME_SCALE": "2"})
    assert (first.history("a").info["timeout"], second.history().info["timeout"]) == (120, 180)


def test_gates_decide_the_exit_code_and_are_applied_once_over_shards(project, monkeypatch):
    from scrimmage.suite.merging import merge_suites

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


def test_a_terminal_shows_progress_in_colour_and_clears_it(project):
    project.write("a.yaml", "run: 'true'\nexpected: {}")
    ours, theirs = pty.openpty()
    process = project.start("run", "a.yaml", stdout=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 4096):
            shown += chunk
    except OSError:  # How Linux says that the other end has closed.
        pass
    os.close(ours)
    assert project.finish(process).code == 0
    assert re.search(rb"\[0/1\] \S+ running a.*\r\x1b\[K\x1b\[32;1mPASS", shown), shown


def test_a_trivial_run_imports_nothing_heavy(project):
    outcome = project.run("run: 'true'\nexpected: {}", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in outcome.stderr.splitlines()}
    assert "scrimmage.suite.pool" in imported
    assert not imported & {"distributed", "httpx", "mcp", "genai_prices", "jsonpath", "pytest", "xml", "tarfile"}
