"""Puts the board on the run's site, and gives the user's own program the tokens of its agents."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from msgspec.structs import replace

from scrimmage.exchange.point import Courier
from scrimmage.models.call import Plays
from scrimmage.proposals.endpoint import FlagEndpoint
from scrimmage.proposals.raising import DESCRIPTION, PARAMETERS, TOOL
from scrimmage.roster.board import Board, Refused, Tool
from scrimmage.roster.board.http import serve
from scrimmage.roster.board.members import Member
from scrimmage.roster.board.plays import play
from scrimmage.run.stage import Stage
from scrimmage.scenario.model import Scenario

REQUESTS_PER_TASK = 10


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[Board]:
    scenario = stage.scenario
    board = Board(
        stage.log,
        scenario.members,
        scenario.tasks,
        scenario.roles,
        scenario.board,
        seed=stage.job.seed,
        release=stage.release,
        now=lambda: stage.log.now() / stage.job.time_scale,
    )
    if courier := stage.find(Courier):
        board.mail.copies = courier.copies
    flagger = (stage.find(FlagEndpoint) or FlagEndpoint(stage.site, stage.log)).flagger

    def raise_flag(agent: str, args: dict[str, Any]) -> Any:
        if "error" in (flag := flagger.call(agent, args)):
            raise Refused(flag["error"], "invalid", recorded=True)
        return flag

    board.add_tool(Tool(TOOL, DESCRIPTION, PARAMETERS, raise_flag))
    stage.provide(board)
    if scenario.roster:
        _give_plays(stage, board)
    for name, token in stage.tokens.items():
        board.members[name].token = token
    board.members._by_token = {member.token: member for member in board.members._by_name.values()}
    async with serve(board, stage.site):
        yield board


def _give_plays(stage: Stage, board: Board) -> None:
    """The gateway is made at its first request, from the stage as it is then. Spawned agents are added later."""
    scenario, plays = stage.scenario, Plays()
    script, limit = dict(scenario.script), scenario.max_requests
    if limit == Scenario().max_requests:  # A planner that serves a large graph is not in a loop.
        limit = max(limit, REQUESTS_PER_TASK * len(scenario.tasks))

    def cast(member: Member) -> None:
        if member.driven and member.name not in plays:
            plays[member.name] = play
            if (role := scenario.roles.get(member.profile["role"])) and role.play:
                script[member.name] = [*script.pop(member.name, []), *role.play]

    for member in board.members:
        cast(member)
    board.members.watchers.append(cast)
    stage.scenario = replace(scenario, script=script, max_requests=limit)
    stage.provide(plays)
