"""Injects the scenario's faults, and records each one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from scrimmage.exchange.faults.fault import ON_MACHINE, ON_MESSAGES
from scrimmage.exchange.faults.plan import Plan, is_named
from scrimmage.exchange.point import Courier
from scrimmage.exchange.scheduler.staleness import is_unworded_regression, slipped_faults, unworded_faults
from scrimmage.history import Event, History
from scrimmage.models.call import Answerer, Call, Outcome
from scrimmage.run.faults.machine import Machine
from scrimmage.run.faults.replies import spoil, unanswered
from scrimmage.run.prompts import call_texts
from scrimmage.run.stage import Stage

_DYING_SECONDS = 2
"""A killed process's connection stays open if a child of it has inherited the socket."""


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    saboteur = _Saboteur(stage)
    stage.layers.append(saboteur.on_request)
    if any(fault.do in ON_MESSAGES for fault in stage.scenario.faults):
        stage.provide(Courier(saboteur.on_message))
    stop = stage.log.watch(saboteur.on_event)
    try:
        yield
    finally:
        stop()
        if stage.supervisor.ending not in ("interrupted", "error") and not stage.job.search:
            _report_stale_aims(stage)


def _report_stale_aims(stage: Stage) -> None:
    scenario = stage.scenario
    if any(fault.asks for fault in scenario.faults):
        find = slipped_faults
    elif is_unworded_regression(scenario.name, scenario.regression_of):
        find = unworded_faults
    else:
        return
    for message in find(scenario.faults, History.load(stage.log.folder.path)):
        stage.log.unmet(message)


class _Saboteur:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._faults = stage, stage.scenario.faults
        self._plan = Plan(self._faults, stage.job.seed)
        self._machine = Machine(stage)
        self._hits_processes = any(fault.do in ("kill", "pause", "restart") for fault in self._faults)
        self._owed: dict[int, str] = {}
        """Faults that were set off before the process of their agent was known, with that agent."""

    def on_event(self, event: Event) -> None:
        for place in self._plan.at_event(event) if self._stage.supervisor.ending is None else ():
            fault = self._faults[place]
            if fault.service or fault.path:
                self._strike(place, None, {})
            elif wanted := (event.agent if event.agent and is_named(event.agent, fault.agent) else fault.agent):
                # A request's own event comes before its connection is traced, and an earlier process may have gone.
                agent = None if event.type == "model.requested" else self._machine.find(wanted)
                if not (agent and self._strike(place, agent, {})):
                    self._owed[place] = wanted

    async def on_request(self, call: Call, answer: Answerer) -> Outcome:
        if self._hits_processes:
            self._machine.locate(call.agent, call.request.port)
        owed = [place for place, wanted in self._owed.items() if is_named(call.agent, wanted)]
        due = owed + self._plan.at_request(call.agent, call.number, call_texts(call))
        return await self._through(
            sorted(due, key=lambda place: self._faults[place].do not in ON_MACHINE), answer, call
        )

    def on_message(self, sender: str, recipients: list[str]) -> int:
        if (due := self._plan.at_message(sender, recipients)) is None:
            return 1
        place, number = due
        self._record(place, sender, {"call": number}, {"to": recipients})
        return 0 if self._faults[place].do == "drop_message" else 2

    async def _through(self, places: list[int], answer: Answerer, call: Call) -> Outcome:
        """Each fault wraps those after it, so one that answers by itself keeps them from firing."""
        if not places:
            return await answer(call)
        place, rest = places[0], partial(self._through, places[1:], answer)
        fault, where = self._faults[place], {"call": call.number, "request": call.seq}
        if fault.do not in ON_MACHINE:
            details = {"status": fault.status or 500} if fault.do == "http" else {}
            return await spoil(fault, call, rest, partial(self._record, place, call.agent, where, details))
        if self._strike(place, call.agent, where) and fault.do == "kill" and not fault.service:
            return await unanswered(fault, call, _DYING_SECONDS)
        return await rest(call)

    def _strike(self, place: int, agent: str | None, where: dict[str, Any]) -> bool:
        return self._machine.strike(self._faults[place], agent, partial(self._record, place, agent, where))

    def _record(self, place: int, agent: str | None, where: dict[str, Any], details: dict[str, Any]) -> None:
        self._plan.spend(place)
        self._owed.pop(place, None)
        data = {"do": self._faults[place].do, "fault": place, "agents": [agent] if agent else []} | where
        data |= {key: value for key, value in details.items() if value is not None}
        self._stage.log.add("fault.injected", data, source="chaos", agent=agent)
