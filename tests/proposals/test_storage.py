"""The one SQLite file, under real commands that crash and race."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from scrimmage.errors import UsageError
from tests.support.flags import Run, action, tool

# Dies by SIGKILL in the middle of a transaction that has already spilled to the file.
CRASH = """
import os, signal, sys
from scrimmage.proposals import Proposals, analysis

def file_half(self, evidence, file=analysis.Analysis.file):
    self._db.execute("PRAGMA cache_size = 1")
    file(self, evidence[: len(evidence) // 2])
    os.kill(os.getpid(), signal.SIGKILL)

analysis.Analysis.file = file_half
Proposals(sys.argv[1]).analyze(sys.argv[2], link=False)
"""


def totals(store):
    return [proposal["evidence"]["total_flags"] for proposal in store.list()]


def test_kill_9_during_analysis_loses_and_doubles_nothing(runs, store, analyze):
    Run(runs, action())
    approved = store.approve(analyze()[0]["proposal_id"], by="maintainer")
    Run(runs, *(tool(f"tool_{number % 10}") for number in range(500)))
    size = store.path.stat().st_size
    assert subprocess.run([sys.executable, "-c", CRASH, store.path, runs]).returncode == -signal.SIGKILL
    assert store.path.stat().st_size > size
    assert store.list() == [approved]
    analyze()
    assert totals(store) == [50] * 10 + [1]


def test_analysers_at_once_lose_and_double_nothing(project, runs, store):
    Run(runs, *(tool(f"tool_{number % 10}") for number in range(1000)))
    command = ("proposals", "analyze", runs, "--db", store.path, "--no-link", "--json")
    outcomes = [project.finish(process).json for process in [project.start(*command) for _ in range(3)]]
    assert sorted(outcome["new_flags"] for outcome in outcomes) == [0, 0, 1000]
    assert totals(store) == [100] * 10


def test_watch_takes_new_flags_and_new_runs_until_it_is_stopped(project, runs, store):
    run = Run(runs, action())
    watch = project.start("proposals", "analyze", runs, "--db", store.path, "--no-link", "--json", "--watch")
    assert len(json.loads(watch.stdout.readline())["created"]) == 1
    run.flag(action())
    assert len(json.loads(watch.stdout.readline())["updated"]) == 1
    Run(runs, tool())
    assert len(json.loads(watch.stdout.readline())["created"]) == 1
    watch.terminate()
    assert (project.finish(watch).code, totals(store)) == (130, [2, 1])


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 2", "has format 2.*upgrade"), ("PRAGMA application_id = 0", "Scrimmage did not write it")],
)
def test_a_later_schema_or_another_programs_file_is_refused_untouched(store, analyze, change, message):
    analyze()
    with closing(sqlite3.connect(store.path)) as db:
        db.execute(change)
    before = store.path.read_bytes()
    with pytest.raises(UsageError, match=message):
        analyze()
    assert store.path.read_bytes() == before


def test_a_file_that_is_no_database_is_refused(store):
    store.path.write_text("notes to keep\n" * 100)
    with pytest.raises(UsageError, match="file is not a database"):
        store.list()


def test_reading_makes_no_file(store):
    assert store.list() == []
    with pytest.raises(UsageError, match="run scrimmage proposals analyze first"):
        store.approve("prop_1", by="maintainer")
    assert not store.path.exists()


def test_the_command_reports_conflicts_skips_and_a_model_that_is_not_there(project, runs):
    run = Run(runs, action(policies={"blocking": True}), action(policies={"blocking": False}), action("other"))
    run.log.add("flag.raised", {"flag_type": "new_tool"}, source="file")
    outcome = project.scrimmage("proposals", "analyze", runs, env={"HF_HUB_OFFLINE": "1"})
    assert outcome.code == 0
    assert "3 flags, 3 new, 1 skipped: 3 proposals opened, 0 updated." in outcome.stdout
    assert outcome.stdout.count("Conflict: prop_") == 1
    assert "history.jsonl:5: skipped: context is missing; details is missing" in outcome.stderr
    assert "Linking of similar proposals is off: Xenova/all-MiniLM-L6-v2 could not be loaded" in outcome.stderr
