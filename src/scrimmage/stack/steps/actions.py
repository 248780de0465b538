"""What each kind of step does. The client for HTTP or Redis is imported only if a step needs it."""

import asyncio
import signal
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from scrimmage.history import Log
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.scenario.steps import BoardCall, Drift, Step
from scrimmage.stack.commands import Commands
from scrimmage.stack.main_program import MainProgram
from scrimmage.stack.observation import Observer
from scrimmage.stack.services import Services
from scrimmage.stack.snapshots import Snapshots
from scrimmage.stack.steps.expecting import expect
from scrimmage.stack.steps.failure import StepFailed
from scrimmage.stack.steps.output import output_of
from scrimmage.stack.steps.writing import Writer
from scrimmage.stack.variables import Variables
from scrimmage.stack.workspaces import Workspaces

if TYPE_CHECKING:
    from scrimmage.roster.board import Board


class Actions(Struct, frozen=True, kw_only=True):
    """Each field is something that a kind of step acts on."""

    commands: Commands
    tree: ProcessTree
    main: MainProgram | None
    services: Services
    network: Network
    redis_urls: Sequence[str]
    """Those of the scenario's `events`, for a step that names none."""
    board: "Board | None"
    workspaces: Workspaces
    snapshots: Snapshots
    writer: Writer
    variables: Variables
    log: Log
    clock: Clock
    drain: Callable[[], None]

    async def act(self, step: Step, phase: str, timeout: float) -> Any:
        """The reply, as text or as data."""
        if step.run:
            process = self.commands.spawn_in(step.workspace, step.run, phase, step.env)
            return await output_of(process, self.tree, self.log, step.exit_code)
        if step.http:
            from scrimmage.stack.steps import http

            answer = await http.send(self.network, step.http, timeout, self.log.secrets)
            self.variables.update(http.kept_headers(step.http, answer))
            return answer.body
        if step.redis:
            from scrimmage.stack.steps import redis

            return await redis.send(self.network, step.redis, timeout, self.redis_urls, self.variables)
        if step.board:
            return await self._call_board(step.board)
        if step.snapshot is not None:
            return await self.snapshots.take(step.snapshot, step.workspace)
        if step.restore is not None:
            return await self.snapshots.restore(step.restore, step.workspace)
        if step.drift:
            return await self._check_drift(step.drift, step.workspace)
        if step.expect:
            observer = Observer(self.workspaces, self.tree, self.log, self.clock)
            await expect(step.expect, step.workspace, observer, self.log, self.clock, self.drain)
        elif step.stdin is not None:
            await self._write_line(step.stdin)
        elif step.write:
            await self.writer.write(step.write, step.workspace)
        elif step.sleep is not None:
            await asyncio.sleep(step.sleep)
        else:
            await self._control_service(step)
        return None

    async def _call_board(self, call: BoardCall) -> Any:
        from scrimmage.roster.board import Refused

        agent = call.agent or "main"
        if self.board is None or agent not in self.board.members:
            raise StepFailed(f"{agent} is not on the board")
        try:
            return await self.board.call(agent, call.call, call.args)
        except Refused as refusal:
            raise StepFailed(f"the board refused {call.call}: {refusal.reason}") from None

    async def _check_drift(self, drift: Drift, workspace: str | None) -> dict[str, list[str]]:
        actual = await self.snapshots.drift(drift.snapshot, workspace)
        wanted = {change: sorted(getattr(drift, change)) for change in actual}
        differences = [
            f"{change}: {_listed(actual[change])} (expected {_listed(wanted[change])})"
            for change in actual
            if actual[change] != wanted[change]
        ]
        if differences:
            raise StepFailed(f"since {drift.snapshot}, {'; '.join(differences)}", expected=wanted, actual=actual)
        return actual

    async def _write_line(self, text: str) -> None:
        line = text.removesuffix("\n").encode(errors="replace") + b"\n"
        try:
            written = self.main is not None and await self.main.write(line)
        except BrokenPipeError:
            raise StepFailed("the program has closed its stdin") from None
        if not written:
            raise StepFailed("the program has exited, so nothing reads its stdin")

    async def _control_service(self, step: Step) -> None:
        services = self.services
        name = step.signal.service if step.signal else getattr(step, step.action)
        if name not in services:
            raise StepFailed(f'no service is called "{name}"')
        if step.signal and not services.signal(name, signal.Signals[f"SIG{step.signal.send}"]):
            raise StepFailed(f"{name} is not running")
        if step.stop or step.restart:
            await services.stop(name)
        if (step.start or step.restart) and not await services.start(name):
            raise StepFailed(f"{name} did not come up")


def _listed(paths: list[str]) -> str:
    return ", ".join(paths) or "nothing"
