"""Injects the planned faults, and records each one."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from scrimmage.exchange.base import Answer, Exchange, Outcome
from scrimmage.exchange.channels import MCP, MODEL
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.faults.conversations import Conversation, Conversations
from scrimmage.exchange.faults.fault import Fault, is_named
from scrimmage.exchange.faults.injection import Injection
from scrimmage.exchange.faults.machine import Machine
from scrimmage.exchange.faults.plan import Plan
from scrimmage.exchange.faults.processes import ProcessFault
from scrimmage.exchange.faults.strikes import Strike
from scrimmage.history import Event, Log
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.wire.model import Reply

if TYPE_CHECKING:
    from scrimmage.exchange.model_exchange import ModelExchange


class FaultInjector:
    """Give `inject` to the pipeline, and let `on_event` watch the log."""

    def __init__(
        self, faults: Sequence[Fault], choices: Choices, machine: Machine, log: Log, supervisor: Supervisor
    ) -> None:
        self._faults = faults
        self._plan = Plan(faults, choices)
        self._conversations = Conversations()
        self._machine = machine
        self._log = log
        self._supervisor = supervisor
        self._traced = {fault.channel for fault in faults if isinstance(fault, ProcessFault)} - {MCP}
        """The channels on which connections are traced to their processes, which takes time."""
        self._owed: dict[int, str] = {}
        """Faults that were set off before the process of their agent was known, with that agent."""

    async def inject(self, exchange: Exchange, answer: Answer) -> Outcome:
        if exchange.channel in self._traced and exchange.request and exchange.request.port:
            self._machine.locate(exchange.agent, exchange.request.port, exchange.channel.is_outside)
        call = cast("ModelExchange", exchange)  # Only on that channel does a fault last.
        lasting = self._conversations.follow(call) if exchange.channel == MODEL else {}
        aimed = self._plan.at_exchange(exchange, besides=lasting)
        for place in aimed:
            if self._faults[place].lasts:
                self._plan.spend(place)
                lasting[place] = self._conversations.begin(place, call)
        due = self._owed_at(exchange) + sorted({*aimed, *lasting})
        # A strike needs no answer, so no other fault may keep it from firing.
        due.sort(key=lambda place: not isinstance(self._faults[place], Strike))
        outcome = await self._apply(due, exchange, answer, lasting)
        if isinstance(outcome.meaning, Reply):
            self._conversations.note(exchange.agent, outcome.meaning, lasting.values())
        return outcome

    def on_event(self, event: Event) -> None:
        if self._supervisor.ending is None:
            for place in self._plan.at_event(event):
                self._set_off(place, event)

    async def _apply(
        self, places: list[int], exchange: Exchange, answer: Answer, lasting: dict[int, Conversation]
    ) -> Outcome:
        """Each fault wraps those after it, so one that answers by itself keeps them from firing."""
        if not places:
            return await answer()
        place, *later = places
        fault = self._faults[place]
        proceed = partial(self._apply, later, exchange, answer, lasting)
        agent = exchange.agent or None
        record = partial(self._record, place, agent, call=exchange.number, request=exchange.seq or None)
        if exchange.channel.is_outside:
            record = partial(record, label=exchange.label)
        conversation = lasting.get(place)
        if conversation:
            record = partial(record, since=conversation.first.number)
        return await fault.apply(
            Injection(fault.do, exchange, proceed, answer, record, self._machine, self._conversations, conversation)
        )

    def _set_off(self, place: int, event: Event) -> None:
        fault = self._faults[place]
        assert isinstance(fault, Strike)
        if fault.target:
            fault.strike(self._machine, None, partial(self._record, place, None))
            return
        wanted = fault.agent
        if event.agent and is_named(event.agent, fault.agent):
            wanted = event.agent
        if wanted is None:
            return
        # A request's own event comes before its connection is traced, and an earlier process may have gone.
        agent = None if event.type == fault.channel.arrival else self._machine.find(wanted)
        if not (agent and fault.strike(self._machine, agent, partial(self._record, place, agent))):
            self._owed[place] = wanted

    def _owed_at(self, exchange: Exchange) -> list[int]:
        return [
            place
            for place, agent in self._owed.items()
            if self._faults[place].channel == exchange.channel and is_named(exchange.agent, agent)
        ]

    def _record(self, place: int, agent: str | None, **details: Any) -> None:
        if not self._faults[place].lasts:  # One that lasts was spent when it began.
            self._plan.spend(place)
        self._owed.pop(place, None)
        details.setdefault("agents", [agent] if agent else [])
        self._log.write(FaultInjected(self._faults[place].do, place, **details), source="chaos", agent=agent)
