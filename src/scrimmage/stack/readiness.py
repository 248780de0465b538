"""When a service counts as up."""

import asyncio

from scrimmage.checks.expected.output import printed_mismatch
from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.sandbox.processes import Process
from scrimmage.scenario.stack import Http, Service, variable_for
from scrimmage.spec import dump
from scrimmage.stack.steps.commands import output_of, start_in
from scrimmage.stack.steps.failure import StepFailed, reason
from scrimmage.stack.steps.waiting import until


async def become_ready(stage: Stage, name: str, service: Service, process: Process) -> None:
    """Raises `StepFailed` with what is still missing when time runs out."""
    if (ready := service.ready) is None:
        return
    places, seconds, printed = Places.of(stage), stage.clock.scaled(ready.within), asyncio.Event()

    def listen(line: str) -> None:
        if ready.log and not printed.is_set() and printed_mismatch(ready.log, line) is None:
            printed.set()

    async def probe() -> None:
        if ready.log and not printed.is_set():
            raise StepFailed(f"it has printed no finished line that matches {dump(ready.log)}")
        if ready.port:
            port = stage.expand(f"${{{variable_for(name)}_PORT}}" if ready.port is True else str(ready.port))
            try:
                await places.talk("localhost", int(port), seconds, lambda line: None)
            except (OSError, ValueError, OverflowError) as error:
                raise StepFailed(f"port {port} takes no connection: {reason(error)}") from None
        if ready.url:
            from scrimmage.stack.steps.http import send

            await send(places, Http(get=stage.expand(ready.url)), seconds, stage.log.secrets)
        if ready.command:
            try:
                await output_of(stage, start_in(stage, ready.command, f"{name}.ready", service.workspace, service.env))
            except StepFailed as failure:
                raise StepFailed(f"its ready command fails: {failure.message}") from None

    if ready.log:
        process.stdout.listeners.append(listen)
        process.stderr.listeners.append(listen)
    await until(stage, probe, seconds)
