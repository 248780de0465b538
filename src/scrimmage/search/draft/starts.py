"""Gives a program what it needs to get to its first model request: a user who types, or a client."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.errors import UsageError
from scrimmage.exchange.choices import TourPlan
from scrimmage.history.payloads.watched import ObservedListening
from scrimmage.history.views import model_calls
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import Script, ScriptRule
from scrimmage.scenario.steps import Step
from scrimmage.search.draft import serving
from scrimmage.search.draft.input import GREETING
from scrimmage.search.draft.routes import Prober
from scrimmage.search.draft.serving import Request
from scrimmage.search.retold.tree import substance
from scrimmage.search.retold.turns import turns_of
from scrimmage.search.trial import Trial

TAME = TourPlan(also="nothing")
_HOW_TO_CALL = """say how to call it, as in --request 'POST /chat {"message": "hello"}'"""


class Input(NamedTuple):
    """What the command line gives the program."""

    stdin: str | None = None
    requests: Sequence[Request] = ()


class Start(NamedTuple):
    """One way to set the program to work."""

    name: str
    tame: Trial
    """A run in which the model says the least."""
    note: str = ""


def with_input(scenario: Scenario, input: Input) -> Scenario:
    """It takes the place of the steps. A program that is not yet known for a server gets its requests later."""
    if input.stdin and not scenario.run:
        raise UsageError("this scenario has no `run` that could read input; a server takes --request")
    if input.stdin:
        return replace(scenario, steps=[Step(stdin=input.stdin.removesuffix("\n"))])
    ports = [service.ready.port for service in scenario.services.values() if service.ready]
    if input.requests and len(ports) == 1 and type(ports[0]) is int:
        return replace(scenario, steps=serving.steps_for(input.requests, ports[0]))
    if input.requests and scenario.services:
        raise UsageError("it is not plain which port --request should call; write the request under `steps`")
    return scenario


def starts_for(prober: Prober, requests: Sequence[Request]) -> list[Start]:
    tame = prober.run(TAME)
    if listening := ObservedListening.latest(tame.history):
        return _of_a_server(prober, listening.ports, requests)
    if script := _in_order(tame):
        prober.trials.change(script=script)
        tame = prober.run(TAME)
    if requests and not tame.job.scenario.services:
        raise UsageError(f"--request is for a server, and this program waited at no port; see {tame.result.dir}")
    if tame.job.scenario.run and not tame.job.scenario.steps and not _has_a_task(tame):  # It may have read nothing.
        prober.trials.change(steps=[Step(stdin=GREETING)])
        greeted = prober.run(TAME)
        if _has_a_task(greeted):
            return [Start("", greeted)]
    return [Start("", tame)]


def _in_order(trial: Trial) -> dict[str, Script] | None:
    """The script with `in_order` for each agent whose one entry only ever got to its first reply, if there is one."""
    script = dict(trial.job.scenario.script)
    for agent, entries in script.items():
        said = [substance(turn.reply) for turn in turns_of(trial.history) if turn.agent == agent and turn.reply]
        entry = entries[0] if len(entries) == 1 else None
        is_stuck = len(said) > 1 and len(set(said)) == 1
        if is_stuck and isinstance(entry, ScriptRule) and len(entry.steps) > 1 and not entry.in_order:
            script[agent] = [replace(entry, in_order=True)]
    return script if script != trial.job.scenario.script else None


def _has_a_task(trial: Trial) -> bool:
    return any(call.request.text for call in model_calls(trial.history)[:1])


def _of_a_server(prober: Prober, ports: list[int], requests: Sequence[Request]) -> list[Start]:
    trials = prober.trials
    scenario = trials.pattern.scenario
    port = next((port for port in ports if str(port) in str(scenario.run)), ports[0])
    trials.pattern = replace(trials.pattern, scenario=serving.as_a_service(scenario, port))

    def run(steps: list[Step]) -> Trial:
        trials.change(steps=steps)
        return prober.run(TAME)

    def tame(steps: list[Step]) -> Trial:
        trial = run(steps)
        is_done = model_calls(trial.history) and not serving.works_in_the_background(trial.history)
        return trial if is_done else run([*steps, serving.PAUSE])

    if requests:
        return [Start("", tame(serving.steps_for(requests, port)))]
    if scenario.isolation != "sandbox":
        raise UsageError(f"this is a server, and with no sandbox its routes are not tried; {_HOW_TO_CALL}")
    calls = serving.calls_that_work(port, run)
    if not calls:
        raise UsageError(f"this is a server, and no request that was tried got to a model; {_HOW_TO_CALL}")
    note = f"it is a server at port {port}, and got made-up requests; give your own with --request"
    return [Start(call.name, tame(call.steps), note) for call in calls]
