"""Runs a program on the replies of its trace, until it has all that the trace can give it."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from scrimmage.history.payloads.exchange import ObservedDivergence
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import HttpAnswer
from scrimmage.scenario.script import ScriptRule
from scrimmage.scenario.steps import Step
from scrimmage.search.incident import servers
from scrimmage.search.incident.answers import addresses_for, http_answers, wider_addresses
from scrimmage.search.incident.comparison import Comparison
from scrimmage.search.incident.guesses import Guesses
from scrimmage.search.incident.naming import named
from scrimmage.search.incident.races import recorded_order
from scrimmage.search.incident.recording import Recording
from scrimmage.search.program.dummies import DUMMY, lacking
from scrimmage.search.program.stand_ins import with_stand_ins
from scrimmage.search.retold.matches import agents_for

_MOST_RUNS = 60
_SPARE_REQUESTS = 30
_COLLECTOR = re.compile(r"host='(?:localhost|127\.0\.0\.1)', port=(\d+)\)[^\n]*/v1/traces")

Play = Callable[[Scenario], Recording]
"""Makes a run in which the model gives the recorded replies."""


def played(recording: Recording, given: Scenario, play: Play) -> tuple[Scenario, Comparison]:
    """The last run, and its scenario. That has all but a script."""
    known = addresses_for((call, answer) for call, answer in http_answers(recording.history) if answer)
    if known and not recording.is_a_trace:
        given = replace(given, outside=known)
    given = with_stand_ins(given)
    own = dict(given.outside or {})
    scenario = replace(
        given,
        script={"*": [ScriptRule(improvise=True)]},
        max_requests=len(recording.calls) * 3 + _SPARE_REQUESTS,
        models=replace(given.models, mode="script"),
    )
    guesses = Guesses(recording, given.folder)

    def improved(scenario: Scenario, comparison: Comparison) -> Scenario:
        if recording.is_a_trace or not known:
            guesses.learn(comparison.trial)
        own.update(_collectors(comparison.trial, scenario))
        better = replace(
            scenario,
            env=scenario.env | dict.fromkeys(lacking(comparison.trial.history, scenario), DUMMY),
            steps=scenario.steps or _typed_lines(comparison),
            mcp=servers.for_trace(comparison) | scenario.mcp,
            outside=addresses_for(guesses.answers) | _for_further_calls(guesses) | own,
        )
        if better != scenario:  # The requests will change, and an order goes by their words.
            return replace(better, order=None)
        return replace(scenario, order=scenario.order or recorded_order(comparison))

    tried: list[Scenario] = []
    while [scenario] != tried[-1:] and len(tried) < _MOST_RUNS:
        tried.append(scenario)
        comparison = Comparison(recording, play(scenario))
        scenario = improved(scenario, comparison)
    has_diverged = ObservedDivergence.latest(comparison.trial.history) is not None
    scenario = replace(
        scenario,
        agents=agents_for(named(comparison.pairs), scenario.agents),
        outside=addresses_for(guesses.answers, checks_bodies=True) | own,
        order=None if has_diverged else scenario.order,
    )
    return replace(scenario, max_requests=given.max_requests, order=None), Comparison(recording, play(scenario))


def _for_further_calls(guesses: Guesses) -> dict[str, list[HttpAnswer]]:
    """A tool can read these, so one run gets through all its calls, and they are worked out side by side."""
    readable = [(call, answer) for call, answer in guesses.answers if answer.status == 200 and not answer.from_]
    wider = {address: [answer] for call, answer in reversed(readable) for address in wider_addresses(call)}
    return dict(sorted(wider.items(), key=lambda entry: -len(entry[0])))


def _collectors(trial: Recording, scenario: Scenario) -> dict[str, list[HttpAnswer]]:
    """An exporter with its collector's address built in tries for seconds to reach it. Only a sandbox has the port."""
    ports = _COLLECTOR.findall(trial.history.output("main", "stderr")) if scenario.isolation == "sandbox" else []
    return {f"localhost:{port}": [HttpAnswer(from_="improvise")] for port in ports}


def _typed_lines(comparison: Comparison) -> list[Step]:
    """For a program that waits for its user: what the user said to the agent that answered first."""
    history = comparison.trial.history
    has_read_nothing = "EOFError" in history.output("main", "stderr")
    has_asked_nothing = any(not turn.prompt.opening for turn in comparison.trial.turns[:1])
    if not (has_read_nothing or has_asked_nothing):
        return []
    calls = comparison.recording.calls
    prompts = [call.prompt for call in calls if call.agent == calls[0].agent and call.prompt.messages]
    said = [prompt.text for prompt in prompts if prompt.messages[-1].role == "user" and "\n" not in prompt.text]
    return [Step(stdin=text) for text in dict.fromkeys(said)]
