"""Faults on a team's processes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Self, cast

from scrimmage.exchange.base import Exchange, Outcome
from scrimmage.exchange.faults.injection import Injection, Record
from scrimmage.exchange.faults.strikes import Strike
from scrimmage.spec import Context, Duration, Invalid, Problems
from scrimmage.spec.values import declared

if TYPE_CHECKING:
    from scrimmage.exchange.faults.machine import Machine, Victim
    from scrimmage.exchange.mcp_exchange import McpExchange

_DYING_SECONDS = 2
"""A killed process's connection stays open if a child of it has inherited the socket."""


class ProcessFault(Strike, frozen=True):
    service: Annotated[str, declared("service")] | None = None
    """The service to kill, pause or restart. `agent` and `call` then only say when."""

    @property
    def target(self) -> str | None:
        return self.service

    def problems(self, context: Context) -> Problems:
        yield from super().problems(context)
        if self.server and not (self.service or self.do == "kill"):
            yield Invalid(f"{self.do} cannot act on an MCP server", "use delay, hang or kill", ["server"])

    def sweep(self) -> Iterator[Self]:
        if self.do == "kill" or not self.server:
            yield self

    def strike(self, machine: "Machine", agent: str | None, record: Record) -> bool:
        victim = machine.victim(self.service, agent)
        if victim is None or not self.can_hit(victim):
            return False
        record(pid=victim.pid, agents=victim.agents, service=self.service)
        self.hit(machine, victim)
        return True

    def can_hit(self, victim: "Victim") -> bool:
        return bool(victim.processes)

    def hit(self, machine: "Machine", victim: "Victim") -> None:
        raise NotImplementedError


class Kill(ProcessFault, frozen=True):
    story = "{target} was killed{at}"

    def hit(self, machine: "Machine", victim: "Victim") -> None:
        machine.kill(victim)

    async def apply(self, injection: Injection[Exchange]) -> Outcome:
        if self.server and not self.service:
            return self._kill_server(injection, cast("McpExchange", injection.exchange))
        killed = self.strike(injection.machine, injection.exchange.agent, injection.record)
        if killed and not self.service:
            return await injection.leave_unanswered(_DYING_SECONDS)
        return await injection.proceed()

    def _kill_server(self, injection: Injection[Exchange], call: "McpExchange") -> Outcome:
        injection.record(service=call.server)
        if call.on_death:
            call.on_death()
        elif call.request.port:  # Over stdio, the connection is that of the server's own process.
            injection.machine.kill(injection.machine.client_at(call.request.port))
        return injection.spoilt(call.dropped())


class Pause(ProcessFault, frozen=True):
    story = "{target} was paused{at}"

    for_: Duration | None = None
    """For pause: how long it lasts; 1s unless said."""

    @property
    def has_timer(self) -> bool:
        return True

    def hit(self, machine: "Machine", victim: "Victim") -> None:
        machine.pause(victim, 1 if self.for_ is None else self.for_)


class Restart(ProcessFault, frozen=True):
    story = "{target} was killed and restarted{at}"
    sweepable = False

    for_: Duration | None = None
    """For restart: how long the service stays down; no time unless said."""

    def missing(self) -> Invalid | None:
        if self.service:
            return None
        return Invalid("restart needs a service", "add service; for an agent, use kill", ["do"])

    @property
    def has_timer(self) -> bool:
        return bool(self.for_)

    def can_hit(self, victim: "Victim") -> bool:
        return True  # A service that is down already can still be started again.

    def hit(self, machine: "Machine", victim: "Victim") -> None:
        assert self.service
        machine.kill(victim)
        machine.restart(self.service, down=self.for_ or 0)
