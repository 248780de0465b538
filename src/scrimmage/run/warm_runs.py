"""A worker's runs once a job has asked to be warm. A run that cannot be trusted is made again, cold."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec.structs import replace

from scrimmage.history import Result, RunFolder
from scrimmage.run.conclusion import errored
from scrimmage.run.job import Job
from scrimmage.sandbox.scratch import remove_folder
from scrimmage.text.words import listing
from scrimmage.warm.parents import Parents
from scrimmage.warm.start import WarmStart

KEPT_AS = "warm"
"""Within the cold run's folder."""


class WarmRuns:
    def __init__(
        self, carry_out: Callable[[Job, WarmStart], Awaitable[Result]], is_stopping: Callable[[], bool]
    ) -> None:
        self._carry_out = carry_out
        self._is_stopping = is_stopping
        self._parents = Parents()

    def close(self) -> None:
        self._parents.close()

    async def carry_out(self, job: Job) -> Result:
        start = WarmStart(job.scenario, self._parents, wanted=bool(job.scenario.warm))
        result = await self._carry_out(job, start)
        warnings = start.warnings
        is_in_doubt = job.confirm and start.was_used and result.status != "PASS"
        if start.is_void or is_in_doubt:
            RunFolder(job.folder).result.unlink(missing_ok=True)  # So that --resume never takes it for finished.
            if self._is_stopping():
                return errored(job, "the run was interrupted")
            warm = result
            aside = f"{job.folder}.{os.getpid()}.{KEPT_AS}"
            os.rename(job.folder, aside)
            result = await self._carry_out(job, WarmStart(job.scenario, self._parents, wanted=False))
            if start.is_void or result.status == "ERROR" or _outcome(warm) == _outcome(result):
                remove_folder(Path(aside))
            else:
                kept = os.path.join(job.folder, KEPT_AS)
                os.rename(aside, kept)
                replace(warm, dir=kept).save()
                warnings = [*warnings, _disagreement(warm, result)]
        if not warnings:
            return result
        # In the result and not in the history, which is to be that of a cold run.
        result = replace(result, warnings=[*result.warnings, *warnings])
        if RunFolder(job.folder).result.exists():
            result.save()
        return result


def _outcome(result: Result) -> str:
    if result.status == "PASS":
        return "passed"
    return f"failed {listing(sorted({failure.check for failure in result.failures}))}"


def _disagreement(warm: Result, cold: Result) -> str:
    return (
        f"warm: a run {_outcome(warm)}, and {_outcome(cold)} when it was made again cold, which counts. Either the test"
        f" is flaky, or it needs --no-warm. The first run is in the folder {KEPT_AS} within the second"
    )
