"""One run, from top to bottom."""

import asyncio
import os
import shutil
import time
from contextlib import AsyncExitStack
from pathlib import Path

from scrimmage import __version__
from scrimmage.errors import InternalError
from scrimmage.history import FORMAT, Result
from scrimmage.models.providers import client_variables
from scrimmage.run.conclusion import conclude, errored
from scrimmage.run.copies import Copies
from scrimmage.run.discreet import conclude_discreetly
from scrimmage.run.environment import team_environment
from scrimmage.run.parts import parts_for
from scrimmage.run.stage import Stage
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.spec import dump
from scrimmage.text.encoding import encode
from scrimmage.web import Site


async def perform(stage: Stage, subreaper: bool) -> Result:
    """Whatever happens, no process and no temporary folder is left, and there is a result."""
    log = stage.log
    try:
        _open_record(stage)
        try:
            await _play(stage, subreaper)
        except Exception as error:
            stage.supervisor.crash(error)
        finally:
            _clear_scratch(stage)
        error_note = {"error": stage.supervisor.error} if stage.supervisor.error else {}
        log.add("run.finished", {"reason": stage.supervisor.ending, "used": sorted(log.used), **error_note})
        if not stage.supervisor.error:
            result = conclude_discreetly(log, lambda history: conclude(history, stage.job.scenario, log.folder))
            _store(stage, log.folder.result, result)
            return result
        result = errored(stage.job, log.secrets.redact_text(stage.supervisor.error), stage.supervisor.misused)
        _store(stage, log.folder.result, result)
        return result
    except InternalError as error:
        return errored(stage.job, stage.supervisor.error or str(error))
    finally:
        log.close()


async def _play(stage: Stage, subreaper: bool) -> None:
    job, scenario, scratch = stage.job, stage.scenario, stage.scratch
    copies = Copies(stage)
    stage.tree = ProcessTree(stage.log, marker=None if subreaper else str(scratch.home))
    stage.site = Site(stage.supervisor.crash)
    providers = {} if scenario.models.mode == "direct" else client_variables(stage.site.url)
    stage.env = team_environment(job, scratch, stage.site.url, providers)
    copies.redirect_variables()
    alarm = stage.supervisor.start(_time_out(stage))
    async with stage.site, stage.tree, AsyncExitStack() as parts:
        parts.push_async_callback(stage.supervisor.stop_background)
        try:
            async with stage.supervisor.until_ended():  # Parts leave outside it, so that a teardown always runs.
                for attach in parts_for(job):
                    if stage.supervisor.ending is None:
                        await parts.enter_async_context(attach(stage))
                if stage.supervisor.ending is None:
                    await _drive(stage)
        finally:
            alarm.cancel()
        stage.supervisor.end("completed")
    copies.warn_of_changes_outside()


async def _time_out(stage: Stage) -> None:
    await stage.clock.sleep_until(stage.clock.scaled(stage.scenario.timeout))
    stage.supervisor.end("timeout")


async def _drive(stage: Stage) -> None:
    async def call(index: int) -> None:
        await stage.drivers[index]()

    tasks = [stage.supervisor.start(call(index)) for index in range(len(stage.drivers))]
    try:
        if tasks:
            await asyncio.wait(tasks)
        for close in stage.closers:
            await close()
    finally:
        for task in tasks:
            task.cancel()


def _open_record(stage: Stage) -> None:
    job, scenario, log = stage.job, stage.scenario, stage.log
    try:
        os.makedirs(job.folder)
    except OSError as error:
        raise InternalError(f"cannot make the run's folder {job.folder}: {error.strerror}") from None
    _store(stage, log.folder.scenario, dump(scenario))
    info = {
        "format": FORMAT,
        "version": __version__,
        "test_id": scenario.id,
        "name": scenario.name,
        "mode": scenario.models.mode,
        "seed": job.seed,
        "repeat": job.repeat,
        "attempt": job.attempt,
        "started_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "timeout": stage.clock.scaled(scenario.timeout),
        "time_scale": job.time_scale,
        "exploring": job.search is not None,
        "scripted": bool(scenario.script),
        "faults": dump(scenario.faults),
        "agents": {
            member: {key: value for key in ("backend", "model", "family") if (value := getattr(agent, key))}
            | ({"role": role} if (role := agent.role_for(member)) else {})
            for member, agent in scenario.members.items()
        },
        "roles": dump(scenario.roles),
    }
    log.add("run.started", info)
    for name, task in scenario.tasks.items():
        log.add("task.created", {"needs": task.needs, **dump(task)}, source="scenario", task=name)


def _clear_scratch(stage: Stage) -> None:
    if stage.job.keep and stage.scratch.workspace.exists():
        try:
            shutil.move(stage.scratch.workspace, stage.log.folder.path / "workspace")
        except OSError as error:
            stage.log.warn(f"the workspace could not be kept whole: {error}")
    if not stage.scratch.remove():
        stage.log.warn(f"{stage.scratch.root} could not be removed")


def _store(stage: Stage, path: Path, value: object) -> None:
    try:
        path.write_bytes(stage.log.secrets.redact_json(encode(value)) + b"\n")
    except OSError as error:
        path.unlink(missing_ok=True)
        raise InternalError(f"cannot write {path}: {error.strerror}") from None
