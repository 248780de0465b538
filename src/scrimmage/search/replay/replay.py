"""Runs a stored run again, and says how the two differ."""

import os
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from scrimmage.checks.hunt.baseline import baseline_of
from scrimmage.exchange.choices import REPLY
from scrimmage.exchange.scheduler.order import Search
from scrimmage.exchange.wording import fingerprint
from scrimmage.history import Event, History, Result, RunFolder
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.watched import ObservedBaseline
from scrimmage.history.views import run_info
from scrimmage.report.sentences import describe
from scrimmage.run.job import Job
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.models import Models
from scrimmage.search.retrace import faults_as_fired, order_of
from scrimmage.search.trail import Trail
from scrimmage.search.untimed import TIMED_CHECKS, untimed
from scrimmage.text.terminal import one_line

_NOT_COMPARED = ("run.", "process.", "observed.", "model.failed", "http.failed", "mcp.failed")
_COUNTED = ("model.", "tool.", "mcp.", "task.", "review.", "fault.")


def replay_job(scenario: Scenario, stored: RunFolder, history: History, folder: str) -> Job:
    info = run_info(history)
    missed = len({hit.fault for hit in FaultInjected.all(history)}) < len(scenario.faults)
    # A fault that never fired is part of the verdict, and the draws of the others go by their places.
    faults = scenario.faults if missed else faults_as_fired(scenario.faults, history)
    models = scenario.models
    own_cassette = os.path.abspath(stored.cassette)
    if models.is_live:  # The same replies, and at no cost.
        models = Models("replay", cassette=own_cassette)
    elif stored.cassette.exists():  # Only its outside calls were recorded.
        models = replace(models, cassette=own_cassette)
    result = Result.load(stored)
    if result and all(result.checks.get(check, "pass") == "pass" for check in TIMED_CHECKS):
        scenario = untimed(scenario)  # Replies go one at a time, so the replay is slower by no fault of the team.
    trail = Trail.of(history)
    return Job(
        replace(scenario, order=order_of(history), faults=faults, models=models),
        folder,
        seed=1 if info.seed is None else info.seed,
        repeat=info.repeat or 1,
        attempt=info.attempt or 1,
        time_scale=info.time_scale or 1,
        search=Search(spins=trail.spins) if info.exploring else None,
        choices=[choice for choice in trail.choices if choice.kind == REPLY],
        baseline=baseline_of(history) if ObservedBaseline.latest(history) else None,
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
        signature = _signature(event)
        if event.type.startswith(_NOT_COMPARED):
            continue
        if not left[signature]:
            return event
        # How often a team polls or beats is a matter of time, so its own kinds of event need only occur.
        if event.source != "board" and event.type.startswith(_COUNTED):
            left[signature] -= 1
    return None


def _signature(event: Event) -> tuple[str | None, ...]:
    text = event.get("text") if event.source == "gateway" else None
    return event.type, event.agent, event.task, fingerprint(text[:80]) if text else None


def _shown(event: Event) -> str:
    return one_line(f"#{event.seq} ({' '.join(filter(None, [event.agent, event.type, describe(event)]))})", 160)


def _verdict(result: Result) -> str:
    checks = sorted({failure.check for failure in result.failures})
    return f"broke {', '.join(checks)}" if checks else "passed"
