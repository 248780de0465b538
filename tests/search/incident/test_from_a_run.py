import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.search.incident.test_from_a_trace import PRODUCTION
from tests.support import EXAMPLES, ROOT


def drafted_from(project, outcome, case=None):
    drafted = project.scrimmage("init", "--from", outcome.dir(case), "--file", "tests/again.yaml")
    assert drafted.code == 0, drafted
    return yaml.safe_load((project.path / "tests/again.yaml").read_text())


def test_improvised_replies_and_answers_are_written_down(project):
    shutil.copy(Path(__file__).with_name("trip_team.py"), project.path / "team.py")
    scenario = PRODUCTION | {"env": {"TRIP_API_KEY": "a-key-of-production"}, "outside": {"*": "improvise"}}
    scenario["script"] = {"scout": scenario["script"]["scout"], "writer": [{"improvise": True}]}
    first = project.run(json.dumps(scenario))
    written = drafted_from(project, first)
    assert list(written["outside"]) == ["GET weather.test/now", "GET hotels.test/in/Oslo", "*"]
    assert "improvise" not in json.dumps(written["script"])

    again = project.run(project.path / "tests/again.yaml")
    assert again.code == 0, again
    assert {event.data["answered_by"] for event in again.history().of("http.replied")} == {"scenario"}
    for kind, field in (("model.replied", "text"), ("tool.returned", "result")):
        before, after = ([event.data[field] for event in one.history().of(kind)] for one in (first, again))
        assert before == after


def test_a_failure_that_explore_found_fails_again(project):
    shutil.copytree(EXAMPLES / "races", project.path, dirs_exist_ok=True)
    explored = project.scrimmage("explore", ".", "-k", "racy", "--json")
    assert explored.code == 1, explored
    drafted = project.scrimmage("init", "--from", explored.test["dir"], "--file", "again.yaml")
    assert drafted.code == 0 and "the test fails" in drafted.stdout, drafted
    assert project.run(project.path / "again.yaml").broken.keys() == explored.broken.keys()


@pytest.mark.slow
def test_a_real_mcp_server_is_stood_in_for(project):
    server = shutil.copy(ROOT / "tests/support/mcp_notes.py", project.path)
    calls = [["add", {"text": "tea"}], ["add", {"text": "milk"}]]
    scenario = {
        "run": ["python", str(ROOT / "tests/support/mcp_user.py")],
        "env": {"SERVERS": json.dumps([[["PYTHON", server], *calls]])},
        "outside": {"*": "improvise"},
        "expected": {"stdout": ["1 notes", "2 notes"]},
    }
    written = drafted_from(project, project.run(json.dumps(scenario)))
    assert [answer["returns"] for answer in written["mcp"]["mcp_notes"]["tools"]["add"]] in (
        ["1 notes", "2 notes"],
        ["2 notes", "1 notes"],
    )
    Path(server).write_text("raise SystemExit(1)")
    again = project.run(project.path / "tests/again.yaml")
    assert again.code == 0, again
