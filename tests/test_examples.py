"""The daemon, the team on Redis Streams and the twelve long runs."""

import json

import pytest

from tests.support import EXAMPLES, need
from tests.support.table import PATIENT


def run_all(project, path):
    outcome = project.run(EXAMPLES / path, "--strict", env=PATIENT)
    assert {test["name"]: test["failures"] for test in outcome.json["tests"] if test["status"] != "PASS"} == {}
    assert outcome.code == 0, outcome
    return outcome


DAEMON_FILES = sorted({path.stem for path in (EXAMPLES / "daemon").glob("*.yaml")} - {"scrimmage", "lifecycle"})


@pytest.mark.parametrize("file", ["lifecycle", *(pytest.param(file, marks=pytest.mark.slow) for file in DAEMON_FILES)])
def test_the_daemon_passes_and_its_planted_bugs_are_caught(project, file):
    run_all(project, f"daemon/{file}.yaml")


@pytest.mark.slow
def test_the_redis_team_passes_and_its_planted_bugs_are_caught(project):
    need("redis-server")
    assert len(run_all(project, "redis-team").tests) == 3


@pytest.mark.slow
def test_the_twelve_long_runs_pass_when_short(project):
    need("redis-server"), need("bwrap")
    outcome = run_all(project, "long-runs")
    assert len(outcome.tests) == 12
    for name, metric, count in [
        ("curation", "context_curation_events", len(outcome.history("curation").of("curation"))),
        ("autonomous lifecycle", "memory_checkpoint_count", 4),
        ("rejection cycle", "refinement_ledger_entries", 9),
        ("snapshots", "workspace_snapshots_created", 3),
    ]:
        assert json.loads((outcome.dir(name) / "result.json").read_text())["metrics"][metric] == count
    [move, *_] = outcome.history("time travel").of("state.changed")
    shown = project.scrimmage("show", outcome.dir("time travel"), "--at", move.seq)
    assert "idea-1" in shown.stdout and "idea-2" not in shown.stdout, shown
