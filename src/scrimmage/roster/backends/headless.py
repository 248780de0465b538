"""A coding agent's CLI on a roster. Its driver knows the program, and this runs it as a part of the team."""

import asyncio
from collections.abc import Callable

from scrimmage.coding_agents import Setup, SetupError, driver_class
from scrimmage.roster.backends.interface import Seat, TurnFailed
from scrimmage.roster.backends.process import ModelWatch, ProcessBackend, feed
from scrimmage.roster.backends.settings import mcp_servers
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.environment import expand


class Headless(ProcessBackend):
    takes = ("args", "settings", "plugins", "mcp_servers")

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._session: str | None = None
        self._warned: set[str] = set()

    async def start(self) -> None:
        self.make_home()
        driver = driver_class(str(self.seat.agent.backend))
        env = self.variables(driver.quiet)
        run = self.seat.agent.run or [driver.program]
        if isinstance(run, str):
            run = [run]
        program, *rest = expand(run, env)
        try:
            self._command = [driver.find(program, env, self.seat.inputs), *rest]
            self._driver = driver(self._setup(env))
        except SetupError as error:
            raise self.cannot_start(str(error)) from None

    def _setup(self, env: dict[str, str]) -> Setup:
        seat = self.seat
        return Setup(
            name=seat.name,
            system=seat.system,
            model=seat.agent.model,
            base_url=seat.model_url and f"{seat.model_url}/v1",
            env=env,
            folder=seat.home,
            args=seat.agent.args,
            settings=expand(seat.agent.settings, env),
            plugins=[(seat.inputs / plugin).resolve() for plugin in seat.agent.plugins],
            servers=mcp_servers(seat, env),
            server_seconds=seat.startup_seconds * 0.75,  # Short of the agent's limit, so the error names the server.
        )

    async def turn(self, prompt: str) -> str:
        self.check_alive()
        turn = self._driver.new_turn()
        process = self.spawn([*self._command, *self._driver.arguments(self._session)], self._driver.env)
        process.stdout.listeners.append(turn.hear_stdout)
        process.stderr.listeners.append(turn.hear_stderr)
        with ModelWatch(self.seat) as model:
            await self._run(process, prompt, lambda: model.asked if self.seat.model_url else bool(turn.session))
        for warning in turn.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                self.seat.log.warn(f"{self.seat.name}: {warning}")
        self.check_alive()
        failure = turn.failure(process.exit_code, process.stderr.tail)
        if turn.worked or not failure:  # Before that, a session may have an id and yet not be stored.
            self._session = turn.session or self._session
            self.answered = True
        if not failure:
            return turn.said
        if not self.answered and (model.misconfigured or not model.asked):
            raise self.cannot_start(failure)
        raise TurnFailed(f"{self.seat.name}: {failure}")

    async def _run(self, process: Process, prompt: str, started: Callable[[], bool]) -> None:
        async def converse() -> None:
            await feed(process, self._driver.as_text(prompt), last=True)
            await process.wait()

        conversation = asyncio.create_task(converse())
        try:
            await asyncio.wait([conversation], timeout=self.seat.startup_seconds)
            if not (conversation.done() or self.answered or started()):
                await self.stop()
                waited = f"{self._driver.program} asked no model anything within {self.seat.startup_seconds:g} s"
                raise self.cannot_start(f"{waited}\n{process.stderr.tail}".strip())
            await conversation
        finally:
            conversation.cancel()
