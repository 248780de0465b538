"""Carries out the replay of a stored run, and reports on it as on a test."""

import os
import shlex

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import CHECK, Ledger, excused_in
from scrimmage.history import History, Result, RunFolder
from scrimmage.history.views import run_info
from scrimmage.report.summary import Summary
from scrimmage.scenario.load import Test, load_stored
from scrimmage.scenario.model import Scenario
from scrimmage.search.replay.replay import differences, replay_job
from scrimmage.suite.executor import run_alone
from scrimmage.suite.outcomes import report_of
from scrimmage.suite.pool import Pool
from scrimmage.suite.settlement import Settlement
from scrimmage.suite.store import Store


def replay(run: str, scenario_dir: str | None, out: str | None, keep: bool, time_scale: float | None) -> Summary:
    """Without `scenario_dir` and `time_scale`, those of the stored run are used."""
    folder = RunFolder.find(run)
    history = History.load(folder.path)
    if run_info(history).mode == "import":
        hint = f"scrimmage init --from {shlex.quote(str(folder.path))} -- COMMAND"
        raise UsageError(f"{folder.path} was imported from a trace, so there is no team to run again; try {hint}")
    scenario = _stored_scenario(folder, scenario_dir)
    stored = Result.load(folder)

    store = Store(out)
    job = replay_job(scenario, folder, history, store.folder(scenario.id, "replay"))
    job = replace(job, keep=keep, out=store.path, time_scale=time_scale or job.time_scale)
    result = run_alone(Pool(1, adopt=True), job)

    test = Test(job.scenario, folder.scenario)
    if stored and CHECK in stored.checks:
        [result] = Settlement(Ledger(test), scenario, [result], excused_in(stored)).settle()
    if result.status != "ERROR":
        found = differences(history, stored, History.load(result.dir), result)
        result = replace(result, warnings=[*result.warnings, *found])
    report = report_of(test, [result], rerun=shlex.join(["scrimmage", "replay", str(folder.path)]))
    return Summary(passed=not report.failed, tests=[report], dir=store.path, duration_ms=result.duration_ms)


def _stored_scenario(folder: RunFolder, scenario_dir: str | None) -> Scenario:
    if not folder.scenario.exists():
        raise UsageError(f"{folder.path} has no scenario.json, so there is no team to run again")
    scenario = load_stored(folder)
    scenario = replace(scenario, scenario_dir=os.path.abspath(scenario_dir or scenario.scenario_dir), warm=None)
    if not scenario.folder.is_dir():
        raise UsageError(f"the scenario's folder {scenario.folder} does not exist; name it with --scenario-dir")
    return scenario
