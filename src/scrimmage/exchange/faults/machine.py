"""Finds the processes of an agent or a service, and signals them."""

import asyncio
import signal
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import psutil
from msgspec import Struct

from scrimmage.history import Log
from scrimmage.history.matching import named
from scrimmage.sandbox.descendants import is_alive, send
from scrimmage.sandbox.inspection import is_launcher, is_shell_string, words_of
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.sockets import Clients
from scrimmage.sandbox.supervisor import Supervisor


class Services(Protocol):
    def process(self, name: str) -> Process | None: ...
    def name_of(self, pid: int) -> str | None: ...
    def excuse(self, name: str) -> None: ...
    async def restart(self, name: str, *, down: float) -> bool: ...


class Victim(Struct, frozen=True):
    started: Process | None
    """What Scrimmage started. None for an agent that lives somewhere inside the team's own program."""
    processes: list[psutil.Process]
    agents: list[str]
    """All that live in those processes."""
    service: str | None = None

    @property
    def pid(self) -> int:
        return self.started.pid if self.started else self.processes[0].pid


class Machine:
    def __init__(
        self,
        log: Log,
        supervisor: Supervisor,
        tree: ProcessTree,
        clients: Clients,
        workspace: Path,
        port: int,
        roster: Collection[str],
        services: Services | None,
    ) -> None:
        """`port` is the one that the team sends its requests to."""
        self.log = log
        self.workspace = workspace
        self._supervisor = supervisor
        self._tree = tree
        self._clients = clients
        self._port = port
        self._roster = roster
        self._services = services
        self._process_of: dict[str, psutil.Process] = {}
        """For each agent, the process that sent its latest request."""
        self._agents_in: dict[psutil.Process, set[str]] = {}

    def locate(self, agent: str, client_port: int, is_outside: bool) -> None:
        """Learns from a request's connection where an agent lives."""
        server_port = None if is_outside else self._port
        if process := self._clients.owner(client_port, server_port, likely=self._process_of.get(agent)):
            self._process_of[agent] = process
            if agent:
                self._agents_in.setdefault(process, set()).add(agent)

    def find(self, pattern: str) -> str | None:
        """An agent of this name whose process is known and alive."""
        for agent in sorted({*self._process_of, *self._roster}):
            if named(pattern, agent) and self._processes(agent):
                return agent
        return None

    def victim(self, service: str | None, agent: str | None) -> Victim | None:
        """The service if one is named, or else the agent."""
        if service:
            started = self._services.process(service) if self._services else None
            if started is None:
                return None
            processes = self._tree.family(started.pid)
            return Victim(started, processes, sorted(self._agents_of(processes)), service)
        if agent is None:
            return None
        processes = self._processes(agent)
        return Victim(self._started(agent), processes, sorted({agent, *self._agents_of(processes)} - {""}))

    def client_at(self, port: int) -> Victim:
        """The process that has connected from this port, with all that it has started."""
        process = self._clients.owner(port, None)
        return Victim(None, [process, *process.children(recursive=True)] if process else [], [])

    def pause(self, victim: Victim, seconds: float) -> None:
        send(victim.processes, signal.SIGSTOP)
        self._supervisor.start(_resume(victim.processes, seconds))

    def kill(self, victim: Victim) -> None:
        send(victim.processes, signal.SIGSTOP)  # So that none of them sees another die.
        if victim.started and victim.processes:
            victim.started.stopped = True
        if self._services:
            fallen = victim.service or _service_run_by(victim.processes[0], self._services)
            if fallen:
                self._services.excuse(fallen)
        for process in victim.processes:
            self._tree.excuse(process.pid)
        send(victim.processes, signal.SIGKILL)

    def restart(self, service: str, down: float) -> None:
        assert self._services
        self._supervisor.start(self._services.restart(service, down=down))

    def _agents_of(self, processes: list[psutil.Process]) -> set[str]:
        return {agent for process in processes for agent in self._agents_in.get(process, ())}

    def _started(self, agent: str) -> Process | None:
        """The process of an agent on the roster."""
        if agent not in self._roster:
            return None
        return next((process for process in self._tree.running.values() if process.agent == agent), None)

    def _processes(self, agent: str) -> list[psutil.Process]:
        if started := self._started(agent):
            return self._tree.family(started.pid)
        process = self._process_of.get(agent)
        return [process] if process and is_alive(process) else []


def _service_run_by(process: psutil.Process, services: Services) -> str | None:
    """The service that falls with this process. One that only loses a worker must still stay up."""
    name = services.name_of(process.pid)
    root = services.process(name) if name else None
    if root is None:
        return None
    with suppress(psutil.Error):
        for parent in process.parents():
            if process.pid == root.pid:
                break
            words = words_of(parent)
            if not (is_launcher(words) or is_shell_string(words)):
                return None
            process = parent
    return name


async def _resume(processes: list[psutil.Process], seconds: float) -> None:
    try:
        await asyncio.sleep(seconds)
    finally:
        send(processes, signal.SIGCONT)
