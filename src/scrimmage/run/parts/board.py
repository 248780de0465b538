"""Puts the board on the run's site, and gives the user's own program the tokens of its agents."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from scrimmage.board import Board, Refused, Tool
from scrimmage.board.http import serve
from scrimmage.board.members import MAIN
from scrimmage.chaos.point import Courier
from scrimmage.proposals.raising import DESCRIPTION, PARAMETERS, TOOL
from scrimmage.run.parts.flags import Flags
from scrimmage.run.stage import Stage
from scrimmage.scenario.agents import token_variable


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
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
    flagger = (stage.find(Flags) or Flags(stage.log)).flagger

    def raise_flag(agent: str, args: dict[str, Any]) -> Any:
        if "error" in (flag := flagger.call(agent, args)):
            raise Refused(flag["error"], "invalid", recorded=True)
        return flag

    board.add_tool(Tool(TOOL, DESCRIPTION, PARAMETERS, raise_flag))
    stage.provide(board)
    async with serve(board, stage.site) as url:
        given = {"SCRIMMAGE_BOARD": url, "SCRIMMAGE_TOKEN": board.token(MAIN)}
        given |= {token_variable(member.name): member.token for member in board.members if not member.driven}
        stage.env |= given
        stage.env |= {name: stage.expand(stage.env[name]) for name in scenario.env}
        yield
