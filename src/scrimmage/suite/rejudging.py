"""Judges stored runs again, by their own scenarios or by the checks of another."""

import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import Ledgers, excused_in
from scrimmage.history import Event, History, Result, RunFolder
from scrimmage.history.evidence import Gap
from scrimmage.history.history import uncollected
from scrimmage.history.payloads.work import TaskCreated
from scrimmage.history.views import run_info
from scrimmage.report.summary import Summary
from scrimmage.run.conclusion import conclude
from scrimmage.scenario.environment import Command
from scrimmage.scenario.load import Test, load, load_stored
from scrimmage.scenario.model import Scenario
from scrimmage.suite.outcomes import report_of
from scrimmage.suite.settlement import Settlement

_ACTING = ("events", "verify", "roles", "outside", "mcp")
"""These act while a run goes on, so a change to them shows only in a new run."""


def rejudge(path: str, scenario_file: str | None, strict: bool) -> Summary:
    """`path` is a run, or a folder of runs. Nothing stored is changed."""
    began = time.monotonic()
    folders = _runs_at(path)
    given = None
    if scenario_file:
        given = load([scenario_file], defaults={"steps": "true"})  # Nothing is run, so a file of rules will do.
    ledgers = Ledgers()
    judged = []
    for folder in folders:
        test, result = _conclude(folder, given, strict)
        excused = excused_in(Result.load(folder))
        judged.append((test, Settlement(ledgers.of(test), test.scenario, [result], excused)))
    reports = [report_of(test, settlement.settle()) for test, settlement in judged]
    passed = not any(report.failed for report in reports)
    return Summary(passed=passed, tests=reports, duration_ms=round((time.monotonic() - began) * 1000))


def _runs_at(path: str) -> list[RunFolder]:
    if Path(path).is_file():
        return [RunFolder.find(path)]
    return RunFolder.under(path) or [RunFolder.find(path)]


@uncollected()
def _conclude(folder: RunFolder, given: list[Test] | None, strict: bool) -> tuple[Test, Result]:
    history = History.load(folder.path)
    unapplied: list[Gap] = []
    if given is None:
        test = Test(load_stored(folder), folder.scenario)
    else:
        test = _test_for(history, folder, given)
        stored = load_stored(folder) if folder.scenario.exists() else Scenario()
        unapplied = list(_unapplied(test.scenario, stored))
        history = _with_tasks(history, test.scenario, folder)
        test = replace(test, scenario=_with_checks_of(test.scenario, stored, history))
    scenario = replace(test.scenario, strict=strict or test.scenario.strict)
    if run_info(history).mode == "import":
        scenario = replace(scenario, run=None)  # A trace has no exit code to expect.
    result = conclude(history, scenario, folder)
    evidence = replace(result.evidence, gaps=unapplied + result.evidence.gaps)
    return replace(test, scenario=scenario), replace(result, evidence=evidence)


def _test_for(history: History, folder: RunFolder, tests: list[Test]) -> Test:
    name = run_info(history).name
    by_name = [test for test in tests if test.scenario.name == name]
    by_id = [test for test in tests if test.scenario.id == run_info(history).test_id]
    if same := by_name or by_id:
        return same[0]
    if len(tests) != 1:
        raise UsageError(f'{folder.path} is a run of "{name}", and none of the {len(tests)} tests given has that name')
    return tests[0]


def _with_checks_of(given: Scenario, stored: Scenario, history: History) -> Scenario:
    """The given checks, with the keys that decided what the run could record."""
    tasks = {name: replace(task, verify=_task_verify(stored, name)) for name, task in given.tasks.items()}
    return replace(
        given,
        id=run_info(history).test_id or "",
        name=run_info(history).name or given.name,
        tasks=tasks or stored.tasks,
        **{key: getattr(stored, key) for key in ("agents", "board", "script", *_ACTING)},
    )


def _unapplied(given: Scenario, stored: Scenario) -> Iterator[Gap]:
    pairs = {key: (getattr(given, key), getattr(stored, key)) for key in _ACTING}
    pairs |= {f"tasks.{name}.verify": (task.verify, _task_verify(stored, name)) for name, task in given.tasks.items()}
    for key, (new, old) in pairs.items():
        if new and new != old:
            yield Gap("", f"`{key}` differs from what the run was made with, and takes effect only in a new run")


def _task_verify(scenario: Scenario, name: str) -> Command | None:
    return scenario.tasks[name].verify if name in scenario.tasks else None


def _with_tasks(history: History, scenario: Scenario, folder: RunFolder) -> History:
    """The history as if the scenario's tasks had been declared at its start. No event's `seq` changes."""
    if not (scenario.tasks and history.events):
        return history
    declared = [
        Event(1, 0, TaskCreated.TYPE, "scenario", task=name, data=TaskCreated(task.needs).to_data())
        for name, task in scenario.tasks.items()
    ]
    rest = [event for event in history.events[1:] if (event.type, event.source) != (TaskCreated.TYPE, "scenario")]
    return History([history.events[0], *declared, *rest], folder)
