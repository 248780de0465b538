"""Gives a job the baseline that its rules need, by making the plain run first."""

import os
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from scrimmage.checks.hunt.baseline import Baseline
from scrimmage.exchange.choices import REPLY
from scrimmage.exchange.scheduler.order import Search
from scrimmage.history import History, Result
from scrimmage.run.job import Job

KEPT_AS = "baseline"
"""Within the run's folder."""
_TOO_COSTLY = (
    "it needs a second run with no fault and in order of arrival, which would ask real models or hosts again;"
    " record a run with no fault, and replay that"
)


class Baselines:
    def __init__(self, carry_out: Callable[[Job], Awaitable[Result]]) -> None:
        self._carry_out = carry_out
        self._latest: tuple[Job, Baseline] | None = None
        """The runs of a search share one."""

    async def carry_out(self, job: Job) -> Result:
        if job.baseline or not job.scenario.needs_baseline or is_plain(job):
            return await self._carry_out(job)
        if job.scenario.models.is_live or job.scenario.models.mode == "direct" or job.record_outside:
            return await self._carry_out(replace(job, baseline=Baseline(_TOO_COSTLY)))
        plain = _plain(job)
        wherever = replace(plain, folder="", overlaps=False)
        if job.search and self._latest and self._latest[0] == wherever:
            return await self._carry_out(replace(job, baseline=self._latest[1]))
        first = await self._carry_out(plain)
        if first.status == "ERROR":
            result = replace(first, dir=job.folder)
        else:
            baseline = Baseline.of(History.load(plain.folder))
            self._latest = wherever, baseline
            result = await self._carry_out(replace(job, baseline=baseline))
        if os.path.isdir(plain.folder):
            kept = os.path.join(job.folder, KEPT_AS) if os.path.isdir(job.folder) else job.folder
            os.rename(plain.folder, kept)
            replace(first, dir=kept).save()
        return result


def is_plain(job: Job) -> bool:
    search = job.search or Search()
    is_steered = search.strategy != "arrival" or search.guide.follow or search.known or search.freeze
    has_choices = any(choice.kind != REPLY for choice in search.choices)
    return not (job.scenario.faults or job.scenario.order or is_steered or has_choices)


def _plain(job: Job) -> Job:
    """Where replies are held, those of the baseline are too, so that it goes as the first run of a search does."""
    search = job.search or (Search() if job.scenario.order else None)
    if search:
        replies = [choice for choice in search.choices if choice.kind == REPLY]
        search = Search(
            seed=search.seed, max_hold=search.max_hold, choices=replies, boldness=search.boldness, spins=search.spins
        )
    return replace(
        job,
        scenario=replace(job.scenario, faults=[], order=None),
        folder=f"{job.folder}.{os.getpid()}.{KEPT_AS}",
        out=str(job.stored_runs),
        search=search,
        keep=False,
        tmux=False,
        confirm=False,
    )
