"""Wires the improvising model around a run's script and cassette."""

from scrimmage.exchange.cassette import Placeholders
from scrimmage.exchange.choices import Choices
from scrimmage.history import Log
from scrimmage.models.improvised.choosing import TOUR, MoveChooser
from scrimmage.models.improvised.permission import Permission
from scrimmage.models.improvised.source import Improvised
from scrimmage.models.source import Source
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario

_BOLDNESS_BY_SEED = {1: TOUR, 2: 2, 3: 2}
_BOLDEST = 3


def improvising(job: Job, script: Source, choices: Choices, placeholders: Placeholders, log: Log) -> Source:
    scenario = job.scenario
    permission = Permission(scenario.isolation == "sandbox", scenario.models.allow_tools)
    if scenario.models.mode != "improvise":
        return Improvised(log, MoveChooser(Choices()), permission, script, everywhere=False)
    return Improvised(log, _chooser(job, choices), permission, script, _cassette(scenario, placeholders, log))


def _chooser(job: Job, choices: Choices) -> MoveChooser:
    if job.choices is not None:
        return MoveChooser(choices)
    if job.search:
        return MoveChooser(choices, job.search.boldness, job.search.seed, plan=job.search.plan)
    return MoveChooser(choices, _BOLDNESS_BY_SEED.get(job.seed, _BOLDEST), by_seed=True)


def _cassette(scenario: Scenario, placeholders: Placeholders, log: Log) -> Source | None:
    if not scenario.cassette.exists():
        return None
    from scrimmage.models.modes import read_recordings
    from scrimmage.models.replayed import Replayed

    recordings = read_recordings(scenario, log)
    if recordings is None:
        return None
    return Replayed(log, recordings, placeholders, strict=False)
