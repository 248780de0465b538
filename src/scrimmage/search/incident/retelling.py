"""The scenarios that may bring a run about again, the plainest first."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from msgspec.structs import replace

from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.responses import Disconnect, Http
from scrimmage.history.payloads.exchange import ObservedTurn
from scrimmage.history.views import model_calls_by_request, run_info
from scrimmage.models.recalled import Recorded
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.outside import HttpAnswer, address_of
from scrimmage.scenario.script import improvises
from scrimmage.search.incident import servers
from scrimmage.search.incident.answers import addresses_for, http_answers
from scrimmage.search.incident.recording import Recording
from scrimmage.search.retold.hiding import hidden, without_passed_paths
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.retold.scripting import open_ended, script_of
from scrimmage.search.retold.turns import Turn, overlap, renamed, without_usage
from scrimmage.search.retrace import by_phrase, faults_as_fired, order_of
from scrimmage.wire.model import Refusal, Reply


def retellings(scenario: Scenario, run: Recording, pairs: Mapping[Turn, Recorded | None]) -> list[Scenario]:
    """`pairs` has the recorded call behind each of the run's turns."""
    history = run.history
    is_a_race = overlap(run.turns) or ObservedTurn.latest(history) is not None
    faults = [*faults_as_fired(scenario.faults, history), *_failures(run, pairs)]
    order = order_of(history)
    outside = _outside(scenario, run)
    needs_its_cassette = any(answer.from_ == "record" for answers in (outside or {}).values() for answer in answers)
    told = replace(
        scenario,
        models=replace(
            scenario.models, mode="script", cassette=scenario.models.cassette if needs_its_cassette else None
        ),
        outside=outside,
        mcp=hidden(servers.for_stored_run(run, scenario.mcp), run.keys),
        faults=[by_phrase(fault, history) for fault in faults] if is_a_race else faults,
        order=replace(order, whole=False) if is_a_race else scenario.order,
    )
    if run_info(history).mode == "script" and not improvises(scenario.script):  # Its own script gave every reply.
        scripted = [told, replace(told, order=scenario.order)]
    else:
        turns = without_usage(run.turns)
        told = replace(told, agents=agents_for(turns, scenario.agents), script=script_of(turns))
        scripted = [told]
        if len({turn.agent for turn in turns}) > 1:  # In a pool, any agent may get any task.
            scripted.append(replace(told, script=script_of(renamed(turns, lambda turn: "*")), order=None))
        scripted.append(replace(told, script=script_of(run.turns)))  # A budget, or the team, may go by the tokens.
        if faults:  # A fault may need a reply to spoil, which the team never saw.
            scripted = list(map(open_ended, scripted))
    # The order may matter with no overlap in sight, and what a real server did as well as what it said.
    variants = [*scripted, replace(scripted[0], order=order), replace(scripted[0], mcp=scenario.mcp)]
    return [variant for place, variant in enumerate(variants) if variant not in variants[:place]]


def _failures(run: Recording, pairs: Mapping[Turn, Recorded | None]) -> Iterator[Fault]:
    """What the provider did by itself. A client's retries are one fault."""

    def agent_and_outcome(turn: Turn) -> tuple[str, Reply | Refusal | None]:
        recorded = pairs.get(turn)
        return turn.agent, recorded.outcome if recorded else None

    calls = model_calls_by_request(run.history)
    by_agent = sorted(run.turns, key=lambda turn: turn.agent)
    for (agent, outcome), alike in groupby(by_agent, agent_and_outcome):
        failed = [calls[turn.asked_at] for turn in alike if turn.reply is None]
        if isinstance(outcome, Refusal) and failed and not run.was_refused(failed[0]):
            times = len(failed) if len(failed) > 1 else None
            fault = _fault_for(outcome)
            yield replace(fault, agent=agent, call=failed[0].request.call, times=times)


def _fault_for(refusal: Refusal) -> Fault:
    if not refusal.status:
        return Disconnect(do="disconnect")
    return Http(
        do="http", status=refusal.status, message=refusal.message, code=refusal.code, retry_after=refusal.retry_after
    )


def _outside(scenario: Scenario, run: Recording) -> dict[str, list[HttpAnswer]] | None:
    """What was recorded comes first. An address keeps its own source if one of its answers was not kept whole."""
    if scenario.outside is None:
        return None
    heard = list(http_answers(run.history))
    lacking = addresses_for((call, HttpAnswer()) for call, answer in heard if answer is None)
    recorded = addresses_for((call, hidden(answer, run.keys)) for call, answer in heard if answer)
    recorded = {address: answers for address, answers in recorded.items() if address not in lacking}

    def is_still_needed(address: str, answers: list[HttpAnswer]) -> bool:
        if any(answer.from_ not in ("record", "live") for answer in answers):
            return True
        fits = address_of(address).fits
        return any(fits(call.method, call.host, 443, call.path) for call, answer in heard if answer is None)

    kept = {address: answers for address, answers in scenario.outside.items() if is_still_needed(address, answers)}
    outside = recorded | {address: answers for address, answers in kept.items() if address not in recorded}
    return without_passed_paths(outside, scenario)
