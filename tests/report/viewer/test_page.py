"""The file that `report --html` writes."""

import json
import re

import pytest

from scrimmage.errors import UsageError
from scrimmage.proposals import Proposals
from scrimmage.report.viewer import write_page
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
