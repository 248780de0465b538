"""`scrimmage report`."""

import csv
import os
import subprocess
import sys
from xml.etree import ElementTree

from tests.support.runs import rounds, store_run, store_runs


def test_a_teams_text_stays_text_in_every_form(project):
    name = '=HYPERLINK("x") | <b>[a](b)\x1b[2J\nnext'
    store_runs(project.path / "runs", name, 2, events=rounds((False, True), stage="@cmd <i>"))
    outcome = project.scrimmage("report", "runs", "--csv", "out/r.csv", "--markdown", "out/r.md")
    assert outcome.code == 0 and "\x1b" not in outcome.stdout
    with open(project.path / "out/r.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["test_id"]]
    assert {row["test"][:3] for row in rows} == {"'=H"}
    assert {row["metric"]: row["mean"] for row in rows}["false_stop_rate"] == "1.0"
    markdown = (project.path / "out/r.md").read_text()
    assert r'| =HYPERLINK("x") \| &lt;b>\[a\](b)\\x1b\[2J next | 2/2 |' in markdown
    assert "<" not in markdown


def test_a_folder_without_runs_is_bad_usage(project):
    (project.path / "empty").mkdir()
    outcome = project.scrimmage("report", "empty")
    assert outcome.code == 2 and "empty holds no run" in outcome.stderr


def test_a_place_that_cannot_be_written_is_bad_usage(project):
    store_runs(project.path / "runs", "one", 1)
    project.write("taken", "")
    [history] = project.path.rglob("history.jsonl")
    for command in [("report", "runs", "--csv", "taken/a.csv"), ("export", history.parent, "--out", "taken/a.json")]:
        outcome = project.scrimmage(*command)
        assert outcome.code == 2 and "cannot make the folder taken" in outcome.stderr, outcome


def test_open_hands_the_page_to_the_browser(project):
    store_run(project.path / "runs", "a")
    browser = project.write("browser", '#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o755)
    outcome = project.scrimmage("report", "runs", "--open", env={"BROWSER": str(browser)})
    assert (outcome.code, outcome.stdout) == (0, "wrote runs/report.html\n")
    page = project.path.resolve() / "runs/report.html"
    assert (project.path / "opened").read_text().strip() == page.as_uri()
    assert "</html>" in page.read_text()


def test_with_no_folder_the_newest_is_reported_on(project):
    assert "there is no run in .scrimmage" in project.scrimmage("report").stderr
    for age, suite in enumerate(["newer", "older"]):
        store_run(project.path / ".scrimmage" / suite, suite)
        for history in (project.path / ".scrimmage" / suite).glob("*/history.jsonl"):
            os.utime(history, (1000 - age, 1000 - age))
    shown = project.scrimmage("report").stdout
    assert ("newer" in shown, "older" in shown) == (True, False)


def test_gates_are_applied_once_over_shards(project):
    project.write("scrimmage.yaml", "quality_gates: {minimum_pass_rate: 0.7}")
    project.write("a.yaml", "{run: 'true', expected: {exit_code: 0}, cases: {a: {}, b: {}, c: {}, d: {run: 'false'}}}")
    for shard in (1, 2):
        project.scrimmage("run", "a.yaml", "--shard", f"{shard}/2", "--out", f"runs/{shard}")
    whole = project.scrimmage("report", "runs", "--json", "--junit", "all.xml")
    assert (whole.code, whole.json["pass_rate"], whole.json["gates"][0]["gate"]) == (0, 0.75, "minimum_pass_rate")
    cases = ElementTree.parse(project.path / "all.xml").iter("testcase")
    failed = {case.get("name"): case.find("failure") is not None for case in cases}
    assert failed == {"a :: a": False, "a :: b": False, "a :: c": False, "a :: d": True, "minimum_pass_rate": False}
    lone = project.scrimmage("report", next(project.path.glob("runs/*/a-a")), "--junit", "one.xml")
    assert lone.code == 2 and "needs a summary.json" in lone.stderr
    half = project.scrimmage("report", "runs/1")
    assert half.code == 1 and "shard 2/2 is missing" in half.stdout


def test_a_report_needs_no_numerical_library(tmp_path):
    store_runs(tmp_path, "a", 5, 1)
    code = "import sys; from scrimmage.cli import main; main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code, "report", tmp_path, "--baseline", tmp_path], capture_output=True)
    assert b"5/6" in done.stdout
    assert not {b"numpy", b"scipy", b"matplotlib", b"httpx"} & set(done.stderr.split())
