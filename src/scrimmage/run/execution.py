"""From a job to its result: opens the record, runs the team, tidies up, and judges."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import to_builtins
from msgspec.structs import replace

from scrimmage import __version__
from scrimmage.errors import InternalError, UsageError, reason
from scrimmage.exchange.choices import Choices
from scrimmage.history import FORMAT, History, Log, Result, RunFolder
from scrimmage.history.payloads.run import RunFinished, RunStarted
from scrimmage.history.payloads.work import TaskCreated
from scrimmage.run.conclusion import conclude, errored
from scrimmage.run.job import Job
from scrimmage.run.secrets import (
    find_credentials,
    find_private,
    find_secrets,
    forbids_credentials,
    read_dotenv,
    with_private_values,
)
from scrimmage.run.team import ByHand
from scrimmage.run.visibility import renamed_types, visible_types
from scrimmage.run.wiring import run_scenario
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.scratch import Scratch
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.script import is_optional
from scrimmage.spec import dump
from scrimmage.text.encoding import encode

if TYPE_CHECKING:
    from scrimmage.warm.start import WarmStart


async def execute(
    job: Job, supervisor: Supervisor, *, subreaper: bool, by_hand: ByHand | None = None, warm: "WarmStart | None" = None
) -> Result:
    """Whatever happens, no process and no temporary folder is left, and there is a result.

    The caller can end the run early through `supervisor`.
    """
    if job.scenario.regression_of:
        from scrimmage.run.original_credentials import with_credentials

        try:
            job = replace(job, scenario=with_credentials(job.scenario))
        except UsageError as error:
            return errored(job, str(error), misused=True)
    keys = find_secrets(job)
    dotenv = read_dotenv(job)
    credentials = find_credentials(job)
    private = find_private(job, keys, dotenv) + credentials
    job = with_private_values(job, keys, private)
    log = Log(RunFolder(job.folder), keys, supervisor.crash)
    log.secrets.add_private(private)
    if forbids_credentials(job.scenario):
        log.forbidden = {name for name, _ in credentials}
    clock = Clock(log.now, job.time_scale, _most_held(job))
    choices = Choices(job.seed, job.choices or (job.search.choices if job.search else ()))
    scratch = Scratch()
    try:
        _record_start(job, log, clock)
        try:
            await run_scenario(
                job,
                choices,
                scratch,
                log,
                supervisor,
                clock,
                dotenv=dict(dotenv),
                subreaper=subreaper,
                by_hand=by_hand,
                warm=warm,
            )
        except Exception as error:
            supervisor.crash(error)
        finally:
            if job.keep:
                _keep_workspaces(scratch, log)
            if not scratch.remove():
                log.warn(f"{scratch.root} could not be removed")
        log.write(
            RunFinished(
                reason=str(supervisor.ending),
                used=sorted(log.used),
                error=supervisor.error or None,
                choices=to_builtins(choices.made),
                timeout_from=round(clock.timeout_from, 3) or None,
            )
        )
        if supervisor.error:
            result = errored(job, log.secrets.redact_text(supervisor.error), supervisor.misused)
        else:
            result = _judged(job, log)
        _store(log, log.folder.result, result)
        return result
    except InternalError as error:
        return errored(job, supervisor.error or str(error))
    finally:
        log.close()


def _judged(job: Job, log: Log) -> Result:
    if log.secrets:
        from scrimmage.run.redaction import redacted_result

        return redacted_result(log, lambda history: conclude(history, job.scenario, log.folder))
    return conclude(History.load(log.folder), job.scenario, log.folder)


def _most_held(job: Job) -> float:
    """Only the scheduler holds a team back."""
    if job.search or job.scenario.order:
        return 30 + 2 * job.scenario.timeout * job.time_scale
    return 0


def _record_start(job: Job, log: Log, clock: Clock) -> None:
    scenario = job.scenario
    try:
        os.makedirs(job.folder)
    except OSError as error:
        raise InternalError(f"cannot make the run's folder {job.folder}: {error.strerror}") from None
    with log.secrets.unreported():
        _store(log, log.folder.scenario, dump(scenario))
    started = RunStarted(
        format=FORMAT,
        version=__version__,
        test_id=scenario.id,
        name=scenario.name,
        mode=scenario.models.mode,
        seed=job.seed,
        repeat=job.repeat,
        attempt=job.attempt,
        started_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        timeout=clock.scaled(scenario.timeout),
        time_scale=job.time_scale,
        exploring=job.search is not None,
        scripted=not all(map(is_optional, scenario.script.values())),
        requests_checked=scenario.models.mode != "direct",
        watched=scenario.watched or None,
        visible=visible_types(scenario) or None,
        renamed=renamed_types(scenario) or None,
        faults=dump(scenario.faults),
        agents={name: _profile(name, agent) for name, agent in scenario.members.items()},
        roles=dump(scenario.roles),
    )
    log.write(started)
    if job.baseline:
        from scrimmage.history.payloads.watched import ObservedBaseline

        log.write(ObservedBaseline(log.keep(job.baseline)))
    if scenario.prompts_rule:
        _record_prompts_file(job, log)
    for name, task in scenario.tasks.items():
        log.write(TaskCreated(**{"needs": task.needs} | dump(task)), source="scenario", task=name)


def _record_prompts_file(job: Job, log: Log) -> None:
    """The rule then reads only the history, and a stored run is judged by the file of its day."""
    from scrimmage.history.payloads.watched import ObservedPrompts

    scenario = job.scenario
    update = job.update and "prompts_unchanged" not in scenario.expectations.violates
    content = problem = None
    try:
        text = (scenario.folder / scenario.prompts_file).read_text("utf-8", "replace")
        with log.secrets.unreported():
            content = log.keep(text)
    except FileNotFoundError:
        pass
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    log.write(ObservedPrompts(scenario.prompts_file, scenario.scenario_dir, content, problem, update))


def _profile(name: str, agent: Agent) -> dict[str, Any]:
    profile = {"backend": agent.backend, "model": agent.model, "family": agent.family, "role": agent.role_for(name)}
    return {key: value for key, value in profile.items() if value}


def _keep_workspaces(scratch: Scratch, log: Log) -> None:
    import shutil

    if scratch.workspaces.exists():
        from scrimmage.sandbox.copying import copy_folder
        from scrimmage.sandbox.relocation import Relocation

        try:
            copy_folder(Relocation(scratch.workspaces, log.folder.path / "workspaces"))
        except OSError as error:
            log.warn(f"the workspaces could not be kept whole: {reason(error)}")
    if scratch.workspace.exists():
        try:
            shutil.move(scratch.workspace, log.folder.path / "workspace")
        except OSError as error:
            log.warn(f"the workspace could not be kept whole: {error}")


def _store(log: Log, path: Path, value: object) -> None:
    try:
        path.write_bytes(log.secrets.redact_json(encode(value)) + b"\n")
    except OSError as error:
        path.unlink(missing_ok=True)
        raise InternalError(f"cannot write {path}: {error.strerror}") from None
