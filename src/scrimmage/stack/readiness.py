"""When a service counts as up."""

import asyncio
from collections.abc import Mapping

from scrimmage.checks.expected.output import printed_mismatch
from scrimmage.errors import reason
from scrimmage.history import Log
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.scenario.environment import Command, expand
from scrimmage.scenario.services import Service, variable_for
from scrimmage.scenario.steps import Http
from scrimmage.spec import dump
from scrimmage.stack.commands import Commands
from scrimmage.stack.steps.failure import StepFailed
from scrimmage.stack.steps.output import output_of
from scrimmage.stack.steps.waiting import until


class Readiness:
    def __init__(
        self,
        commands: Commands,
        tree: ProcessTree,
        network: Network,
        variables: Mapping[str, str],
        log: Log,
        clock: Clock,
    ) -> None:
        self._commands = commands
        self._tree = tree
        self._network = network
        self._variables = variables
        self._log = log
        self._clock = clock

    async def wait_for(self, name: str, service: Service, process: Process) -> None:
        """Raises `StepFailed` with what is still missing when time runs out."""
        ready = service.ready
        if ready is None:
            return
        seconds = self._clock.scaled(ready.within)
        printed = asyncio.Event()

        def listen(line: str) -> None:
            if ready.log and not printed.is_set() and printed_mismatch(ready.log, line) is None:
                printed.set()

        async def probe() -> None:
            if ready.log and not printed.is_set():
                raise StepFailed(f"it has printed no finished line that matches {dump(ready.log)}")
            if ready.port is True:
                await self._probe_port(f"${{{variable_for(name)}_PORT}}", seconds)
            elif ready.port:
                await self._probe_port(str(ready.port), seconds)
            if ready.url:
                await self._probe_url(ready.url, seconds)
            if ready.command:
                await self._probe_command(ready.command, name, service)

        if ready.log:
            process.stdout.listeners.append(listen)
            process.stderr.listeners.append(listen)
        await until(probe, seconds, self._clock)

    async def _probe_port(self, written: str, seconds: float) -> None:
        port = expand(written, self._variables)
        try:
            await self._network.talk("localhost", int(port), seconds, lambda connection: None)
        except (OSError, ValueError, OverflowError) as error:
            raise StepFailed(f"port {port} takes no connection: {reason(error)}") from None

    async def _probe_url(self, url: str, seconds: float) -> None:
        from scrimmage.stack.steps.http import send

        await send(self._network, Http(get=expand(url, self._variables)), seconds, self._log.secrets)

    async def _probe_command(self, command: Command, name: str, service: Service) -> None:
        process = self._commands.spawn_in(service.workspace, command, f"{name}.ready", service.env)
        try:
            await output_of(process, self._tree, self._log)
        except StepFailed as failure:
            raise StepFailed(f"its ready command fails: {failure.message}") from None
