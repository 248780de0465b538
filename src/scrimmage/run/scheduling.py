"""Wires the scheduler, for a run with a pinned order or one that is explored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scrimmage.exchange.choices import Choices
from scrimmage.exchange.pipeline import Hold
from scrimmage.exchange.regressions import origin_of
from scrimmage.exchange.scheduler.choosing import Chooser
from scrimmage.exchange.scheduler.held_time import HeldTime
from scrimmage.exchange.scheduler.order import Search
from scrimmage.exchange.scheduler.queue import Queue
from scrimmage.exchange.scheduler.quiet import Quiet
from scrimmage.exchange.scheduler.scheduler import Scheduler
from scrimmage.exchange.scheduler.searching import Searching
from scrimmage.exchange.scheduler.staleness import CheckedOrder
from scrimmage.exchange.traffic import Traffic
from scrimmage.history import Log
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.run.job import Job
from scrimmage.sandbox.activity import activity
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.processes import ProcessTree
from scrimmage.sandbox.supervisor import Supervisor

_RECOVERY_SECONDS = 30
"""For how long at most the clock waits for an agent to ask again after a fault."""


@contextmanager
def scheduling(
    job: Job,
    choices: Choices,
    traffic: Traffic,
    tree: ProcessTree,
    drain: Callable[[], None],
    log: Log,
    clock: Clock,
    supervisor: Supervisor,
) -> Iterator[Hold]:
    scenario = job.scenario
    search = job.search or Search()
    queue = Queue(traffic, choices)
    chooser: Chooser
    if scenario.order:
        origin = origin_of(scenario.name, scenario.regression_of)
        chooser = CheckedOrder(scenario.order, queue, log, origin, faulted=bool(scenario.faults))
        max_hold = scenario.order.max_hold
    else:
        chooser = Searching(search, queue, choices)
        max_hold = search.max_hold
    threads = activity(tree.alive)
    quiet = Quiet(
        threads,
        traffic,
        horizon=max_hold * 2,
        spins=search.spins,
        lingers=search.linger,
        own_timers=bool(scenario.steps) or any(fault.has_timer for fault in scenario.faults),
    )
    scheduler = Scheduler(
        queue, chooser, quiet, traffic=traffic, choices=choices, log=log, clock=clock, drain=drain, max_hold=max_hold
    )
    held_time = HeldTime(queue, traffic, log, clock, clock.scaled(min(_RECOVERY_SECONDS, scenario.timeout)))
    if job.search or scenario.regression_of:
        log.watch(held_time.on_event, needs=FaultInjected.TYPE)
    supervisor.start(held_time.run())
    running = supervisor.start(scheduler.run())
    try:
        yield scheduler.hold
    finally:
        running.cancel()
        scheduler.stop()
        threads.close()
        if supervisor.ending != "interrupted":
            chooser.finish()
