"""Ground truth: runs `verify` on a copy of the workspace as it stood at each claim."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from scrimmage.history import Event
from scrimmage.run.stage import Stage
from scrimmage.sandbox.scratch import copy_folder, remove_folder
from scrimmage.scenario.environment import Command


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    scenario = stage.scenario
    checks: list[asyncio.Task[None]] = []
    one_at_a_time = asyncio.Lock()

    def on_event(claim: Event) -> None:
        task = scenario.tasks.get(claim.task or "") if claim.type == "task.submitted" else None
        if command := scenario.verify if claim.type == "done.claimed" else task and task.verify:
            copy = stage.scratch.root / f"verify-{claim.seq}"
            try:
                # Copied here and now, which keeps the gateway from releasing a reply until the copy is whole.
                copy_folder(stage.scratch.workspace, copy)
            except (OSError, RecursionError) as error:
                stage.log.warn(f"the workspace could not be copied for verify: {error}")
            else:
                checks.append(stage.start(check(claim, command, copy)))

    async def check(claim: Event, command: Command, copy: Path) -> None:
        async with one_at_a_time:
            await _verify(stage, claim, command, copy)
            remove_folder(copy)

    stop_watching = stage.log.watch(on_event)
    try:
        yield
    finally:
        stop_watching()
        if checks:
            await stage.unless_aborted(asyncio.wait(checks))


async def _verify(stage: Stage, claim: Event, command: Command, copy: Path) -> None:
    limit = stage.scaled(stage.scenario.timeout)
    try:
        process = stage.spawn(command, name="verify", cwd=copy, env={"WORKSPACE": str(copy)})
    except OSError as error:
        stage.log.warn(f"verify cannot start {error.filename}: {error.strerror}")
        return
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), limit)
    await stage.tree.stop(process)
    output = f"{process.tail}\nit did not end within {limit:g} s" if process.stopped else process.tail
    passed = process.exit_code == 0 and not process.stopped
    data = {"claim": claim.seq, "exit_code": process.exit_code, "output": output}
    stage.log.add("verify.passed" if passed else "verify.failed", data, agent=claim.agent, task=claim.task)
