"""`scrimmage check`."""

import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from msgspec.structs import replace

from scrimmage.cli import FAILED, PASSED
from scrimmage.cli.options import output_file
from scrimmage.cli.output import console_for, finish
from scrimmage.errors import UsageError
from scrimmage.history import Event, History, RunFolder
from scrimmage.history.history import uncollected
from scrimmage.report.summary import Summary, TestReport
from scrimmage.run.conclusion import conclude
from scrimmage.scenario.load import Test, load, load_stored
from scrimmage.scenario.model import Scenario
from scrimmage.suite.outcomes import report_of


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, or a folder of runs")
    parser.add_argument("--scenario", metavar="FILE", help="judge by this file's rules, not the stored ones")
    parser.add_argument("--json", action="store_true", help="print only the summary, as one JSON object")
    parser.add_argument("--junit", type=output_file, metavar="FILE", help="also write a JUnit XML report")


def main(options: Namespace) -> int:
    began, console = time.monotonic(), console_for(options)
    folders = ([] if Path(options.run).is_file() else RunFolder.under(options.run)) or [RunFolder.find(options.run)]
    # Nothing is run here, so a file of rules alone will do.
    given = load([options.scenario], defaults={"steps": "true"}) if options.scenario else None
    reports = []
    for folder in folders:
        with redirect_stdout(sys.stderr):  # A user's rule may print.
            reports.append(_judged(folder, given))
        console.test(reports[-1])
    passed = not any(report.failed for report in reports)
    finish(
        Summary(passed=passed, tests=reports, duration_ms=round((time.monotonic() - began) * 1000)), options, console
    )
    return PASSED if passed else FAILED  # A run that was cut off earlier is no failure of Scrimmage's now.


@uncollected()
def _judged(folder: RunFolder, given: list[Test] | None) -> TestReport:
    history = History.load(folder.path)
    test = Test(load_stored(folder), folder.scenario) if given is None else _test_for(history, folder, given)
    scenario = test.scenario
    if given is not None:
        scenario = replace(scenario, id=history.info.get("test_id", ""), name=history.info.get("name", scenario.name))
        history = _with_tasks(history, scenario, folder)
    if history.info.get("mode") == "import":
        scenario = replace(scenario, run=None)  # A trace has no exit code to expect.
    return report_of(replace(test, scenario=scenario), [conclude(history, scenario, folder)])


def _test_for(history: History, folder: RunFolder, tests: list[Test]) -> Test:
    name, id = history.info.get("name"), history.info.get("test_id")
    same = [test for test in tests if test.scenario.name == name] or [test for test in tests if test.scenario.id == id]
    if not (same or len(tests) == 1):
        raise UsageError(f'{folder.path} is a run of "{name}", and none of the {len(tests)} tests given has that name')
    return (same or tests)[0]


def _with_tasks(history: History, scenario: Scenario, folder: RunFolder) -> History:
    """The history as if the scenario's tasks had been declared at its start. No event's `seq` changes."""
    if not (scenario.tasks and history.events):
        return history
    declared = [Event(1, 0, "task.created", "scenario", None, n, {"needs": t.needs}) for n, t in scenario.tasks.items()]
    rest = [event for event in history.events[1:] if (event.type, event.source) != ("task.created", "scenario")]
    return History([history.events[0], *declared, *rest], folder)
