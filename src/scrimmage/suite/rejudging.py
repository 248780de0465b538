"""Judges stored runs again, by their own scenarios or by the checks of another."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.evidence.ledger import Ledger, Ledgers, excused_in, settle
from scrimmage.history import Event, History, Result, RunFolder
from scrimmage.history.evidence import Gap
from scrimmage.history.history import uncollected
from scrimmage.report.summary import TestReport
from scrimmage.run.conclusion import conclude
from scrimmage.scenario.environment import Command
from scrimmage.scenario.load import Test, load_stored
from scrimmage.scenario.model import Scenario
from scrimmage.suite.outcomes import report_of


def rejudge(folders: Sequence[RunFolder], given: list[Test] | None, strict: bool) -> Iterator[TestReport]:
    ledgers = Ledgers()
    judged = []
    for folder in folders:
        test, result = _conclude(folder, given, strict)
        ledger = ledgers.of(test)
        ledger.add(test.scenario, [result])
        judged.append((folder, test, result, ledger))
    for folder, test, result, ledger in judged:
        yield report_of(test, [_settled(result, test.scenario, ledger, Result.load(folder))])


def _settled(result: Result, scenario: Scenario, ledger: Ledger, stored: Result | None) -> Result:
    then = excused_in(stored)
    return settle(result, scenario, lambda gap: then(gap) or ledger.excuses(gap))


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
    if history.info.get("mode") == "import":
        scenario = replace(scenario, run=None)  # A trace has no exit code to expect.
    result = conclude(history, scenario, folder)
    evidence = replace(result.evidence, gaps=unapplied + result.evidence.gaps)
    return replace(test, scenario=scenario), replace(result, evidence=evidence)


def _test_for(history: History, folder: RunFolder, tests: list[Test]) -> Test:
    name, id = history.info.get("name"), history.info.get("test_id")
    same = [test for test in tests if test.scenario.name == name] or [test for test in tests if test.scenario.id == id]
    if not (same or len(tests) == 1):
        raise UsageError(f'{folder.path} is a run of "{name}", and none of the {len(tests)} tests given has that name')
    return (same or tests)[0]


def _with_checks_of(given: Scenario, stored: Scenario, history: History) -> Scenario:
    """The given checks, with the keys that decided what the run could record."""
    tasks = {name: replace(task, verify=_task_verify(stored, name)) for name, task in given.tasks.items()}
    return replace(
        given,
        id=history.info.get("test_id", ""),
        name=history.info.get("name", given.name),
        tasks=tasks or stored.tasks,
        **{key: getattr(stored, key) for key in ("agents", "roles", "board", "script", "events", "verify")},
    )


def _unapplied(given: Scenario, stored: Scenario) -> Iterator[Gap]:
    """These act while a run goes on, so a change to them shows only in a new run."""
    pairs = {key: (getattr(given, key), getattr(stored, key)) for key in ("events", "verify", "roles")}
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
    declared = [Event(1, 0, "task.created", "scenario", None, n, {"needs": t.needs}) for n, t in scenario.tasks.items()]
    rest = [event for event in history.events[1:] if (event.type, event.source) != ("task.created", "scenario")]
    return History([history.events[0], *declared, *rest], folder)
