"""Runs a stored run again, and says how the two differ."""

import os
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from scrimmage.exchange.scheduler.order import Search
from scrimmage.exchange.wording import fingerprint
from scrimmage.history import Event, History, Result, RunFolder
from scrimmage.report.sentences import describe
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import Models
from scrimmage.search.retrace import faults_as_fired, order_of
from scrimmage.search.trail import Trail
from scrimmage.search.untimed import TIMED_CHECKS, untimed
from scrimmage.text.terminal import one_line

_NOT_COMPARED = ("run.", "process.", "observed.", "model.failed")


def replay_job(scenario: Scenario, stored: RunFolder, history: History, folder: str) -> Job:
    info = history.info
    missed = len({event.data["fault"] for event in history.of("fault.injected")}) < len(scenario.faults)
    # A fault that never fired is part of the verdict, and the draws of the others go by their places.
    faults = scenario.faults if missed else faults_as_fired(scenario.faults, history)
    models = scenario.models
    if models.mode in ("live", "record"):  # The same replies, and at no cost.
        models = Models("replay", cassette=os.path.abspath(stored.path / "cassette.json"))
    result = Result.load(stored)
    if result and all(result.checks.get(check, "pass") == "pass" for check in TIMED_CHECKS):
        scenario = untimed(scenario)  # Replies go one at a time, so the replay is slower by no fault of the team.
    spins = Trail.of(history).spins
    return Job(
        replace(scenario, order=order_of(history), faults=faults, models=models),
        folder,
        seed=info.get("seed", 1),
        repeat=info.get("repeat", 1),
        attempt=info.get("attempt", 1),
        time_scale=info.get("time_scale", 1),
        search=Search(spins=spins) if info.get("exploring") else None,
    )


def differences(old: History, old_result: Result | None, new: History, new_result: Result) -> Iterator[str]:
    """Beyond the order, which the run has checked itself."""
    if extra := _first_without_match(new, old):
        yield f"the replay diverged at event {_shown(extra)}, which the stored run does not have"
    elif lacking := _first_without_match(old, new):
        yield f"the replay diverged: it lacks the stored run's event {_shown(lacking)}"
    if old_result and _verdict(old_result) != _verdict(new_result):
        yield f"the stored run {_verdict(old_result)}, but the replay {_verdict(new_result)}"


def _first_without_match(these: History, those: History) -> Event | None:
    """By count and not by place, since events of different processes may swap between two replies."""
    left = Counter(map(_signature, those))
    for event in these:
        left[signature := _signature(event)] -= 1
        # How often a team polls or beats is a matter of time, so its own kinds of event need only occur.
        counted = event.source != "board" and event.type.startswith(("model.", "tool.", "task.", "review.", "fault."))
        if left[signature] < 0 and not event.type.startswith(_NOT_COMPARED):
            if counted or not any(_signature(other) == signature for other in those.of(event.type)):
                return event
            left[signature] = len(these)
    return None


def _signature(event: Event) -> tuple[str | None, ...]:
    text = event.data.get("text") if event.source == "gateway" else None
    return event.type, event.agent, event.task, fingerprint(text[:80]) if text else None


def _shown(event: Event) -> str:
    return one_line(f"#{event.seq} ({' '.join(filter(None, [event.agent, event.type, describe(event)]))})", 160)


def _verdict(result: Result) -> str:
    checks = sorted({failure.check for failure in result.failures})
    return f"broke {', '.join(checks)}" if checks else "passed"
