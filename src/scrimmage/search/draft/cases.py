"""Turns one route into a test: tries scripts until one gives its replies again, and checks what that run shows."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.checks.registry import Rule
from scrimmage.exchange.scheduler.order import Search
from scrimmage.history import TextMatcher
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import Script, ScriptRule
from scrimmage.scenario.sources import EventSource
from scrimmage.search.draft import logs
from scrimmage.search.draft.probes import Probe
from scrimmage.search.draft.results import with_result, without_outdated_result
from scrimmage.search.draft.scripts import Scripts, scripts_for
from scrimmage.search.draft.survey import Route, unchecked
from scrimmage.search.draft.wiring import still_fits, with_wiring
from scrimmage.search.endings import ended_well
from scrimmage.search.program.stand_ins import with_stand_ins
from scrimmage.search.retold.turns import Turn, overlap, turns_of
from scrimmage.search.trial import Trial
from scrimmage.spec import read
from scrimmage.text.terminal import plain


class DraftedCase(NamedTuple):
    scenario: Scenario
    other_events: list[str] = []
    """The names in the team's log that were given no meaning."""


class _Run(NamedTuple):
    scenario: Scenario
    trial: Trial
    files: dict[str, str]


def drafted_case(scenario: Scenario, route: Route, turns: list[Turn], is_a_draft: bool) -> DraftedCase:
    """`turns` are the route's, with their agents' names. If it `is_a_draft` already, its checks may be replaced."""
    probe = route.probe
    if not probe.gets_through:
        return DraftedCase(_up_to_where_it_is_stuck(scenario, probe, turns))
    runs = []
    for script in _scripts(scenario, probe, turns):
        runs.append(_run(replace(scenario, script=script), route))
        if _is_like(runs[-1].trial, turns):
            break
    else:
        return DraftedCase(runs[0].scenario)
    has_grown = runs[-1].scenario.script != scenario.script
    scenario, trial, files = runs[-1]
    history = trial.history
    if is_a_draft:
        scenario = replace(scenario, rules=[rule for rule in scenario.rules if still_fits(rule, history)])
        scenario = without_outdated_result(scenario, history, files, has_grown)
    played = _turns(trial)
    has_one_order = route.has_one_order and not overlap(played) and _agents(played) == _agents(turns)
    scenario = replace(scenario, rules=with_wiring(scenario.rules, history, has_one_order))
    scenario = with_result(scenario, history, files, before=probe.trial.history)
    sources = [] if scenario.events else logs.sources_in(files)
    rules = [read(Rule, name) for name in logs.rules_for(sources) if not scenario.names_rule(name)]
    events = [*scenario.events, *(read(EventSource, source) for source, _ in sources)]
    others = [name for _, kept in sources for name in kept]
    return DraftedCase(replace(scenario, events=events, rules=[*scenario.rules, *rules]), others)


def stuck_at(probe: Probe) -> Turn | None:
    """The request whose reply the program could not go on from."""
    if probe.limit and probe.limit.is_a_failure:
        return probe.limit.turn
    return next((turn for turn in reversed(probe.turns) if turn.reply), None)


def _up_to_where_it_is_stuck(scenario: Scenario, probe: Probe, turns: list[Turn]) -> Scenario:
    """The last entry answers only once, and the words of a limit are forbidden, so the test fails."""
    stuck = stuck_at(probe)
    if stuck is None:
        return scenario
    so_far = [turn for turn in turns if turn.asked_at <= stuck.asked_at]
    script = next(_scripts(scenario, probe, so_far))
    agent = so_far[-1].agent
    if script.get(agent) != scenario.script.get(agent):
        script[agent] = _used_up(script[agent])
    if probe.limit and probe.limit.words and scenario.run:
        stream = "stdout" if probe.limit.words in plain(probe.trial.history.output()) else "stderr"
        expected = scenario.expected or Expected()
        matcher = getattr(expected, stream) or TextMatcher()
        words = list(dict.fromkeys([*matcher.not_contains, probe.limit.words]))
        scenario = replace(scenario, expected=replace(expected, **{stream: replace(matcher, not_contains=words)}))
    return replace(scenario, script=script)


def _used_up(script: Script) -> Script:
    *earlier, last = script
    entry = ScriptRule(steps=[last]) if isinstance(last, str) else last
    return [*earlier, entry if entry.when or entry.sees else replace(entry, in_order=True, times=None)]


def _scripts(scenario: Scenario, probe: Probe, turns: list[Turn]) -> Iterator[Scripts]:
    given = {said.request for said in ObservedImprovisation.all(probe.trial.history) if said.scripted}
    return scripts_for(turns, scenario.script, lambda turn: turn.asked_at in given)


def _run(scenario: Scenario, route: Route) -> _Run:
    """Replies are held, which shows the agents that work at the same time."""
    trials = route.trials
    probed = trials.pattern.scenario
    tried = replace(with_stand_ins(unchecked(scenario)), warm=probed.warm, timeout=probed.timeout)
    job = trials.job(trials.numbered("script"), scenario.faults, Search(), seed=1)
    trials.tell("trying the script")
    began = time.time() - 0.1  # File times come from a coarser clock.
    trial = trials.run(replace(job, scenario=tried, keep=True))
    workspace = Path(trial.result.dir, "workspace")
    files = logs.written_in(workspace, began)
    remove_folder(workspace)
    return _Run(scenario, trial, files)


def _is_like(trial: Trial, turns: list[Turn]) -> bool:
    is_answered = not any(failure.check in ("script", "agents") for failure in trial.result.failures)
    return ended_well(trial) and is_answered and sorted(_agents(_turns(trial))) == sorted(_agents(turns))


def _turns(trial: Trial) -> list[Turn]:
    return [turn for turn in turns_of(trial.history) if turn.lane != "side"]


def _agents(turns: list[Turn]) -> list[str]:
    return [turn.agent for turn in turns]
