"""The file that `report --html` writes."""

import json
import re
import shutil

import pytest

from scrimmage.errors import UsageError
from scrimmage.history import RunFolder
from scrimmage.metrics import FIGURES
from scrimmage.proposals import Proposals
from scrimmage.report.summary import RunReport, Summary, TestReport
from scrimmage.report.viewer import write_page
from scrimmage.report.viewer.figures import LABELS
from tests.support import ROOT
from tests.support.stories import Story


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Away from any proposals in the default place.


def index_of(page):
    return json.loads(re.search(r'id="index">(.*?)</script>', page.read_text())[1])


def test_the_flags_of_other_runs_stay_out_of_the_page(tmp_path):
    shown, other = Story(tmp_path, "shown"), Story(tmp_path, "other")
    shown.flag("builder")
    other.flag("builder", rationale="A private reason", user_id="a private user")
    other.flag("builder", name="a private tool")
    Proposals().analyze(shown.finish().folder.path, other.finish().folder.path, link=False)
    write_page([shown.folder], page := tmp_path / "page.html")
    [proposal] = index_of(page)["proposals"]
    assert (proposal["evidence"]["total_flags"], len(proposal["evidence"]["flags"])) == (2, 1)
    assert "private" not in json.dumps(proposal)


def test_a_run_that_was_cut_off_is_in_the_page_as_an_error(tmp_path):
    story = Story(tmp_path, "cut off")
    story.log.close()
    write_page([story.folder, story.folder], page := tmp_path / "page.html")
    assert [(run["id"], run["status"]) for run in index_of(page)["runs"]] == [
        (story.id, "ERROR"),
        (f"{story.id}-1", "ERROR"),
    ]


def test_a_damaged_run_leaves_the_earlier_page_as_it_was(tmp_path):
    story = Story(tmp_path / "runs", "damaged").finish()
    with story.folder.history.open("a") as history:
        history.write("not JSON\n")
    (page := tmp_path / "page.html").write_text("earlier")
    with pytest.raises(UsageError, match=r"history\.jsonl:3: this line is damaged"):
        write_page([story.folder], page)
    assert page.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "runs"]


def test_a_file_of_proposals_that_is_not_there_is_an_error(tmp_path):
    with pytest.raises(UsageError, match=r"typo\.db is not a file of proposals"):
        write_page([], tmp_path / "page.html", "typo.db")


def standings(folder):
    write_page(RunFolder.under(folder), page := folder / "page.html")
    return [(test["status"], test["decisive"]) for test in index_of(page)["tests"]]


def run_on(day, folder, status, seed, **result):
    return Story(folder, "a", seed, started_at=f"2030-01-0{day}T00:00:00Z").finish(status=status, **result)


def test_the_latest_command_decides_a_test_with_all_of_its_repeats_and_only_their_last_attempts(tmp_path):
    run_on(1, tmp_path, "FAIL", 1)
    run_on(2, tmp_path, "FAIL", 2)
    retried = run_on(3, tmp_path, "PASS", 3, attempt=2)
    assert standings(tmp_path) == [("PASS", retried.id)]
    failed = run_on(4, tmp_path, "FAIL", 4)
    run_on(5, tmp_path, "PASS", 5, repeat=2)
    assert standings(tmp_path) == [("FAIL", failed.id)]


def explored(run, status, account, **more):
    folder = run.folder.path
    test = TestReport(test_id="a", name="a", status=status, runs=[RunReport(str(folder), status)], dir=str(folder))
    Summary(passed=False, tests=[test], dir=str(folder.parent), exploration={"a": account}, **more).save()
    return run


def test_a_damaged_account_of_a_search_is_named(tmp_path):
    explored(run_on(1, tmp_path, "FAIL", 1), "FAIL", {"findings": [{"check": "stdout"}]})
    with pytest.raises(UsageError, match=r"summary\.json: the account of a is damaged: .*`message`"):
        standings(tmp_path)


def test_a_shard_that_found_nothing_does_not_hide_what_another_found(tmp_path):
    failed = explored(run_on(1, tmp_path / "1", "FAIL", 1), "FAIL", {}, shard=(1, 2))
    explored(run_on(2, tmp_path / "2", "PASS", 2), "PASS", {}, shard=(2, 2))
    assert standings(tmp_path) == [("FAIL", failed.id)]


@pytest.mark.parametrize(
    ("test_id", "file", "status", "is_fixed"),
    [("a", "a.yaml", "PASS", False), ("b", "tests/a.bug.yaml", "FAIL", False), ("b", "tests/a.bug.yaml", "PASS", True)],
)
def test_a_finding_stands_until_its_regression_test_passes(tmp_path, test_id, file, status, is_fixed):
    finding = {"check": "stdout", "message": "no", "story": ["no"], "regression": "a.bug.yaml", "dir": ""}
    explored(run_on(1, tmp_path / "1", "FAIL", 1), "FAIL", {"findings": [finding]})
    later = Story(tmp_path / "2", test_id, 2, started_at="2030-01-02T00:00:00Z").finish(status=status)
    runs = [RunReport(str(later.folder.path), status)]
    test = TestReport(test_id=test_id, name=test_id, status=status, runs=runs, file=file)
    Summary(passed=True, tests=[test], dir=str(tmp_path / "2")).save()
    standings(tmp_path)
    [search] = index_of(tmp_path / "page.html")["searches"]
    assert search["latest"] and search["findings"][0]["fixed"] == (later.id if is_fixed else None)


def test_a_suite_of_the_first_release_opens(tmp_path):
    suite = shutil.copytree(ROOT / "tests/fixtures/stored/format-1/suite", tmp_path / "suite")
    assert sorted(status for status, _ in standings(suite)) == ["FAIL", "PASS"]


def test_every_figure_has_a_label():
    assert sorted(key for group in LABELS.values() for key in group) == sorted(FIGURES)
