"""Starts the agents that have a backend, and ends the run when they have finished, stalled or looped."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from fnmatch import fnmatchcase
from functools import partial
from urllib.parse import quote

from msgspec.structs import replace

from scrimmage.history import Event
from scrimmage.roster.backends import Backend, Seat, backend_for
from scrimmage.roster.board import Board
from scrimmage.roster.board.board import TICK_SECONDS
from scrimmage.roster.board.briefing import briefing
from scrimmage.roster.board.http import PATH
from scrimmage.roster.board.members import MAIN, Member
from scrimmage.roster.controller import START_SECONDS, Controller
from scrimmage.run.stage import Stage
from scrimmage.scenario.agents import token_variable
from scrimmage.scenario.model import Scenario

DEFAULT_MAX_REWORK = 3
STAND_IN_TOKENS = 8000
"""The default play needs no memory. If it kept every turn, a graph would cost the square of its size."""


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    board = stage.find(Board)
    assert board
    abort = partial(stage.supervisor.end, "failed")
    controller = Controller(
        board, stage.log, partial(_backend, stage, board), abort, stage.supervisor.start, stage.job.time_scale
    )

    async def finish() -> None:
        await controller.idle()
        while (stall := controller.stall()) and stage.scenario.services and _has_outside_teammate(board):
            await asyncio.sleep(TICK_SECONDS)
            await controller.idle()
        # Finishing is to a roster what exit code 0 is to a program, and `violates` assumes neither.
        violates = stage.scenario.expectations.violates
        if stall and (not violates or "stalled" in violates):
            stage.log.fail("stalled", stall)
            abort()

    stop_watching = stage.log.watch(_rework_limit(stage, board))
    try:
        await controller.start()
        if stage.supervisor.ending is None:
            board.dispatch.open(stage.expand(stage.scenario.goal))
            if board.settings.kickoff:
                board.apply(MAIN, "send_message", {"text": stage.expand(board.settings.kickoff)})
        stage.closers.append(finish)
        yield
    finally:
        stop_watching()
        await controller.stop()


def _has_outside_teammate(board: Board) -> bool:
    """Nothing tells when an agent that lives in a service is idle."""
    return any(member.present and not member.driven for member in board.members)


def _backend(stage: Stage, board: Board, member: Member) -> Backend:
    scenario, name, url = stage.scenario, member.name, stage.site.url
    agent = board.registry.agents[name]
    if agent.backend == "builtin" and _is_stand_in(name, scenario):
        agent = replace(agent, settings={"context_tokens": STAND_IN_TOKENS} | agent.settings)
    others = {variable: "" for other in board.members if (variable := token_variable(other.name)) in stage.env}
    seat = Seat(
        name=name,
        agent=agent,
        system=briefing(name, agent, scenario.roles, stage.expand(scenario.goal)),
        model_url=None if scenario.models.mode == "direct" else f"{url}/a/{quote(name, safe='')}",
        board_url=url + PATH,
        mcp_url=f"{url}{PATH}/mcp",
        token=member.token,
        home=stage.scratch.home / name,
        inputs=scenario.folder,
        env=stage.env | others | {"SCRIMMAGE_TOKEN": member.token},
        startup_seconds=stage.clock.scaled(START_SECONDS),
        sandboxed=scenario.isolation == "sandbox",
        log=stage.log,
        spawn=stage.spawn,
        stop=stage.tree.stop,
    )
    return backend_for(seat)


def _is_stand_in(name: str, scenario: Scenario) -> bool:
    scripted = any(fnmatchcase(name, key) or name.rpartition("-")[0] == key for key in scenario.script)
    return scenario.models.mode == "script" and not scripted


def _rework_limit(stage: Stage, board: Board) -> Callable[[Event], None]:
    """A builder and a reviewer could go round until the timeout, so the first rework too many ends the run."""
    limits = [rule.settings.limit for rule in stage.scenario.rules if rule.name == "max_rework"]
    limit = min(limits, default=DEFAULT_MAX_REWORK)

    def watch(event: Event) -> None:
        if event.type == "task.started" and event.source == "board" and board.tasks[str(event.task)].reworks > limit:
            if not limits:  # Else the rule itself says so.
                message = f"rework loop: {event.task} was reworked more than {limit} times"
                stage.log.fail("max_rework", f"{message}; the rule max_rework sets another limit", event)
            stage.supervisor.end("failed")

    return watch
