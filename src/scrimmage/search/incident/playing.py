"""Runs a program on the replies of its trace, until it has all that the trace can give it."""

from collections.abc import Callable

from msgspec.structs import replace

from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import ScriptRule
from scrimmage.scenario.stack import Step
from scrimmage.search.hunt.dummies import DUMMY, lacking
from scrimmage.search.incident import servers
from scrimmage.search.incident.answers import addresses_for
from scrimmage.search.incident.comparison import Comparison
from scrimmage.search.incident.guesses import Guesses
from scrimmage.search.incident.naming import named
from scrimmage.search.incident.recording import Recording
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.stand_ins import with_stand_ins

_MOST_RUNS = 60
_SPARE_REQUESTS = 30

Play = Callable[[Scenario], Recording]
"""Makes a run in which the model gives the recorded replies."""


def played(recording: Recording, given: Scenario, play: Play) -> tuple[Scenario, Comparison]:
    """The last run, and its scenario. That has all but a script."""
    given = with_stand_ins(given)
    scenario = replace(
        given,
        script={"*": [ScriptRule(improvise=True)]},
        max_requests=len(recording.calls) * 3 + _SPARE_REQUESTS,
        models=replace(given.models, mode="script"),
    )
    guesses = Guesses(recording, given.folder)
    comparison = Comparison(recording, play(scenario))
    for _ in range(_MOST_RUNS):
        guesses.learn(comparison.trial)
        better = replace(
            scenario,
            env=scenario.env | dict.fromkeys(lacking(comparison.trial.history, scenario), DUMMY),
            steps=scenario.steps or _typed_lines(comparison),
            mcp=servers.for_trace(comparison) | scenario.mcp,
            outside=addresses_for(guesses.answers) | (given.outside or {}),
        )
        if better == scenario:
            break
        scenario = better
        comparison = Comparison(recording, play(scenario))
    agents = agents_for(named(comparison.pairs), scenario.agents)
    if agents != scenario.agents:
        scenario = replace(scenario, agents=agents)
        comparison = Comparison(recording, play(scenario))
    return replace(scenario, max_requests=given.max_requests), comparison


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
