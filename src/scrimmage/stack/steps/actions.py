"""What each kind of step does. A kind that a scenario does not use is never imported."""

import asyncio
import signal
from typing import Any

from scrimmage.checks.expected import Expected, judge_with
from scrimmage.history import Event, History, Verdict
from scrimmage.history.restored import UNTOLD, RestoredHistory
from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.scenario.stack import BoardCall, Step
from scrimmage.stack.services import Services
from scrimmage.stack.steps.commands import feed, output_of, start_in, write_file
from scrimmage.stack.steps.failure import StepFailed


async def act(stage: Stage, step: Step, phase: str, timeout: float) -> Any:
    """The reply, as text or as data."""
    if step.run:
        return await output_of(stage, start_in(stage, step.run, phase, step.workspace, step.env), step.exit_code)
    if step.http:
        from scrimmage.stack.steps import http

        return await http.send(Places.of(stage), step.http, timeout, stage.log.secrets)
    if step.redis:
        from scrimmage.stack.steps import redis

        return await redis.send(stage, step.redis, timeout)
    if step.board:
        return await _call_board(stage, step.board)
    if step.expect:
        return await _expect(stage, step.expect, step.workspace)
    if step.action in ("snapshot", "drift", "restore"):
        return await _use_snapshot(stage, step)
    if step.stdin is not None:
        await feed(stage, step.stdin)
    elif step.write:
        write_file(stage, step.write, step.workspace)
    elif step.sleep is not None:
        await asyncio.sleep(step.sleep)
    else:
        await _control_service(stage, step)
    return None


async def _control_service(stage: Stage, step: Step) -> None:
    name = step.signal.service if step.signal else getattr(step, step.action)
    if (services := stage.find(Services)) is None or name not in services:
        raise StepFailed(f'no service is called "{name}"')
    if step.signal and not services.signal(name, signal.Signals[f"SIG{step.signal.send}"]):
        raise StepFailed(f"{name} is not running")
    if step.stop or step.restart:
        await services.stop(name)
    if (step.start or step.restart) and not await services.start(name):
        raise StepFailed(f"{name} did not come up")


async def _call_board(stage: Stage, call: BoardCall) -> Any:
    from scrimmage.roster.board import Board, Refused

    board, agent = stage.find(Board), call.agent or "main"
    if board is None or agent not in board.members:
        raise StepFailed(f"{agent} is not on the board")
    try:
        return await board.call(agent, call.call, call.args)
    except Refused as refusal:
        raise StepFailed(f"the board refused {call.call}: {refusal.reason}") from None


async def _expect(stage: Stage, expected: Expected, workspace: str | None) -> None:
    from scrimmage.stack.observation import observe, record

    stage.drain()
    seen = await observe(stage, expected.state, workspace) if expected.state else []
    # Reading the history back takes time in a long run, so a look at the state alone does without.
    state_only = expected == Expected(state=expected.state) and not (expected.state and expected.state.agents)
    history = History([]) if state_only else History.load(stage.log.folder.path)
    events = [Event(0, 0, type, data=data) for type, data in seen]
    secrets = stage.log.secrets

    # The outcome is that of the real text. The words are those of the redacted one, since a check cuts what it quotes.
    real = RestoredHistory(history, secrets) if stage.log.hid_private else history
    verdicts = list(judge_with(real, expected, events, stage.job.time_scale))
    holds = all(verdict.outcome == "pass" for _, verdict in verdicts)
    if secrets:
        verdicts = list(judge_with(history, expected, list(map(secrets.redacted, events)), stage.job.time_scale))
    if not holds:
        verdict = next((verdict for _, verdict in verdicts if verdict.outcome != "pass"), Verdict.failed(UNTOLD))
        raise StepFailed(verdict.message, *filter(None, verdict.events), **verdict.details)
    for check, verdict in verdicts:
        # Events are left out: what a pattern has not met so far may be yet to come.
        if check in ("stdout", "stderr", "logs", "state.files") and verdict.outcome == "pass" and verdict.message:
            stage.log.unmet(f"{check}: {verdict.message}")
    for observation in seen:
        record(stage.log, observation, source="steps")


async def _use_snapshot(stage: Stage, step: Step) -> Any:
    from scrimmage.stack.snapshots import Snapshots

    snapshots = Snapshots.of(stage)
    if step.snapshot is not None:
        return await snapshots.take(step.snapshot, step.workspace)
    if step.restore is not None:
        return await snapshots.restore(step.restore, step.workspace)
    assert step.drift
    actual = await snapshots.drift(step.drift.snapshot, step.workspace)
    wanted = {change: sorted(getattr(step.drift, change)) for change in actual}
    if differences := [change for change in actual if actual[change] != wanted[change]]:
        told = (
            f"{c}: {', '.join(actual[c]) or 'nothing'} (expected {', '.join(wanted[c]) or 'nothing'})"
            for c in differences
        )
        raise StepFailed(f"since {step.drift.snapshot}, {'; '.join(told)}", expected=wanted, actual=actual)
    return actual
