"""`scrimmage replay`."""

import os
import shlex
from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from scrimmage.cli import options as shared
from scrimmage.cli.output import console_for, finish
from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import CHECK, excused_in, settle
from scrimmage.history import History, Result, RunFolder
from scrimmage.report.summary import Summary
from scrimmage.scenario.load import Test, load_stored
from scrimmage.search.replay import differences, replay_job
from scrimmage.suite.outcomes import report_of
from scrimmage.suite.store import Store


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder")
    parser.add_argument("--scenario-dir", metavar="DIR", help="the scenario's folder, if the run was made elsewhere")
    shared.add_output(parser)


def main(options: Namespace) -> int:
    folder = RunFolder.find(options.run)
    history = History.load(folder.path)
    if history.info.get("mode") == "import":
        raise UsageError(f"{folder.path} was imported from a trace, so there is no team to run again")
    if not folder.scenario.exists():
        raise UsageError(f"{folder.path} has no scenario.json, so there is no team to run again")
    stored, scenario = Result.load(folder), load_stored(folder)
    scenario = replace(scenario, scenario_dir=os.path.abspath(options.scenario_dir or scenario.scenario_dir))
    if not scenario.folder.is_dir():
        raise UsageError(f"the scenario's folder {scenario.folder} does not exist; name it with --scenario-dir")
    store, console = Store(options.out), console_for(options)
    job = replay_job(scenario, folder, history, store.folder(scenario.id, "replay"))
    job = replace(job, keep=options.keep, out=store.path, time_scale=options.time_scale or job.time_scale)
    with shared.executor_for(options) as executor:
        executor.submit(job)
        done = executor.collect()
    assert done
    result = done[1]
    if stored and CHECK in stored.checks:
        result = settle(result, scenario, excused_in(stored))
    if result.status != "ERROR":
        found = differences(history, stored, History.load(result.dir), result)
        result = replace(result, warnings=[*result.warnings, *found])
    test = Test(job.scenario, folder.scenario)
    report = report_of(test, [result], rerun=shlex.join(["scrimmage", "replay", str(folder.path)]))
    console.test(report)
    summary = Summary(passed=not report.failed, tests=[report], dir=store.path, duration_ms=result.duration_ms)
    return finish(summary, options, console)
