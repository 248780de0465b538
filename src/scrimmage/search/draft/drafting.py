"""Drafts a scenario, or goes on from one, and runs what it has written."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.registry import Rule
from scrimmage.history.messages import strings_in
from scrimmage.report.console import Console
from scrimmage.report.summary import TestReport
from scrimmage.scenario.load import Test, load
from scrimmage.scenario.model import Scenario
from scrimmage.search.draft.cases import DraftedCase, drafted_case
from scrimmage.search.draft.starts import Input
from scrimmage.search.draft.survey import Route, Survey, surveyed
from scrimmage.search.draft.wording import without_input
from scrimmage.search.draft.world import with_its_world
from scrimmage.search.draft.writing import Case, draft_text, is_a_draft
from scrimmage.search.program.preparation import Terms
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.trials import Trials
from scrimmage.spec import read
from scrimmage.suite.harness import Harness
from scrimmage.suite.pool import Pool
from scrimmage.suite.runner import run_tests


class Draft(Struct, frozen=True):
    survey: Survey
    cases: list[Case]
    reports: list[TestReport]
    """Of the file, as `scrimmage run` runs it."""
    earlier: Path | None
    """A copy of the file as it was."""


def draft(given: Mapping[str, Scenario], file: Path, terms: Terms, input: Input, harness: Harness) -> Draft:
    """`given` has a scenario for each case of the file. For a new file it has one, with an empty name."""
    text = file.read_text(encoding="utf-8") if file.exists() else ""
    trials_for = partial(_trials, harness)
    with harness.executor:
        survey = surveyed(given, terms, input, trials_for)
        tests = _tests(given, survey, terms, is_a_draft(text))
    cases = [
        Case(name, route, given[route.case] if text else None, *test)
        for name, route, test in zip(_case_names(survey), survey.routes, tests, strict=True)
    ]
    written = draft_text(text, cases, survey)
    earlier = Path(harness.store.path, f"{file.name}.before") if text and written != text else None
    if earlier:
        earlier.write_text(text, encoding="utf-8")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(written, encoding="utf-8", errors="replace")
    harness.console.status("running the draft")
    timed = [_timed(test, terms) for test in load([file])]
    summary = run_tests(timed, Harness(Pool(1, adopt=True), harness.store, Console(None), harness.settings))
    if summary.interrupted:
        raise KeyboardInterrupt
    return Draft(survey, cases, summary.tests, earlier)


def _timed(test: Test, terms: Terms) -> Test:
    """A program that hangs now and then is waited for no longer than in a probe."""
    return replace(test, scenario=replace(test.scenario, timeout=terms.timeout or test.scenario.timeout))


def _trials(harness: Harness, scenario: Scenario) -> Trials:
    return Trials(harness.job(scenario, ""), harness.executor, harness.store, harness.console.status)


def _tests(given: Mapping[str, Scenario], survey: Survey, terms: Terms, redrafts: bool) -> list[DraftedCase]:
    turns = [survey.turns_of(route) for route in survey.routes]
    declared = {name: agent for scenario in given.values() for name, agent in scenario.agents.items()}
    inputs = [text for route in survey.routes for text in _inputs(route)]
    agents = agents_for((without_input(turn, inputs) for own in turns for turn in own), declared)
    histories = [route.probe.trial.history for route in survey.routes]
    tests = []
    for route, own in zip(survey.routes, turns, strict=True):
        scenario = _as_it_was_run(given[route.case], route, terms)
        new = {name: agent for name, agent in agents.items() if name not in declared}
        scenario = with_its_world(replace(scenario, agents=scenario.agents | new), histories, survey.histories)
        tests.append(drafted_case(scenario, route, own, redrafts))
    return tests


def _inputs(route: Route) -> list[str]:
    """What its user gives the program."""
    run = route.probe.trial.job.scenario.run
    given = [[step.stdin, step.type, step.http and step.http.json] for step in route.steps]
    texts = strings_in([given, run[1:] if isinstance(run, list) else []])
    return [line for text in texts for line in text.splitlines()]


def _as_it_was_run(given: Scenario, route: Route, terms: Terms) -> Scenario:
    """With all that the program turned out to need."""
    probed = route.probe.trial.job.scenario
    return replace(
        given,
        run=probed.run,
        services=probed.services,
        steps=route.steps,
        script=probed.script,
        env=route.trials.pattern.scenario.env,
        pass_env=list(dict.fromkeys(probed.pass_env)),
        isolation=probed.isolation,
        models=replace(given.models, mode="script"),
        timeout=max(given.timeout, terms.timeout or 0),
        rules=given.rules or ([] if given.expected else [read(Rule, "no_loops")]),
    )


def _case_names(survey: Survey) -> list[str]:
    """A new case is called after the request that starts it, or else after the first agent that only it has."""
    routes = survey.routes
    if len(routes) == 1 or routes[0].case:
        return [route.case for route in routes]
    names: list[str] = []
    for route in routes:
        others = {member for other in routes if other is not route for member in other.probe.members}
        own = [survey.names[member] for member in route.probe.members if member not in others]
        is_its_start = sum(other.start == route.start for other in routes) == 1
        candidates = [route.start if is_its_start else "", *own, f"way-{len(names) + 1}"]
        names.append(next(name for name in candidates if name and name not in names))
    return names
