"""Starts the agents that have a backend, and ends the run when they have finished, stalled or looped."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

from scrimmage.history import Event, Log
from scrimmage.roster.backends import Backend
from scrimmage.roster.board import Board
from scrimmage.roster.board.board import TICK_SECONDS
from scrimmage.roster.board.members import MAIN, Member
from scrimmage.roster.controller import Controller
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.environment import expand
from scrimmage.scenario.model import Scenario

DEFAULT_MAX_REWORK = 3


class Roster:
    def __init__(
        self,
        scenario: Scenario,
        board: Board,
        backend_for: Callable[[Member], Backend],
        variables: Mapping[str, str],
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
    ) -> None:
        self._scenario = scenario
        self._board = board
        self._variables = variables
        self._log = log
        self._supervisor = supervisor
        self._controller = Controller(board, log, backend_for, self._abort, supervisor.start, clock.scale)
        self._rework_limits = [rule.settings.limit for rule in scenario.rules if rule.name == "max_rework"]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """The block begins when every agent is ready, and has been given its work."""
        stop_watching = self._log.watch(self._limit_rework, needs="task.started")
        try:
            await self._controller.start()
            if self._supervisor.ending is None:
                self._kick_off()
            yield
        finally:
            stop_watching()
            await self._controller.stop()

    async def finish(self) -> None:
        """Returns when every agent is idle. If work is left then, the check `stalled` fails."""
        controller = self._controller
        await controller.idle()
        while controller.stall() and self._may_have_teammate_at_work():
            await asyncio.sleep(TICK_SECONDS)
            await controller.idle()
        stall = controller.stall()
        # Finishing is to a roster what exit code 0 is to a program, and `violates` assumes neither.
        violates = self._scenario.expectations.violates
        if stall and (not violates or "stalled" in violates):
            self._log.fail("stalled", stall)
            self._abort()

    def _kick_off(self) -> None:
        board = self._board
        board.dispatch.open(expand(self._scenario.goal, self._variables))
        if board.settings.kickoff:
            board.apply(MAIN, "send_message", {"text": expand(board.settings.kickoff, self._variables)})

    def _may_have_teammate_at_work(self) -> bool:
        """Nothing tells when an agent that lives in a service is idle."""
        if not self._scenario.services:
            return False
        return any(member.present and not member.driven for member in self._board.members)

    def _limit_rework(self, event: Event) -> None:
        """A builder and a reviewer could go round until the timeout, so the first rework too many ends the run."""
        if event.type != "task.started" or event.source != "board":
            return
        limit = min(self._rework_limits, default=DEFAULT_MAX_REWORK)
        if self._board.tasks[str(event.task)].reworks <= limit:
            return
        if not self._rework_limits:  # Else the rule itself says so.
            message = f"rework loop: {event.task} was reworked more than {limit} times"
            self._log.fail("max_rework", f"{message}; the rule max_rework sets another limit", event)
        self._abort()

    def _abort(self) -> None:
        self._supervisor.end("failed")
