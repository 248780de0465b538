"""Faults on a team's processes and files."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psutil

from scrimmage.chaos.faults import Fault
from scrimmage.chaos.plan import is_named
from scrimmage.run.stage import Stage
from scrimmage.sandbox.descendants import is_alive, send
from scrimmage.sandbox.processes import Process
from scrimmage.sandbox.sockets import owner

if TYPE_CHECKING:
    from scrimmage.run.services import Services

_STRAY_BYTES = b"\x00\xff\xfe"


class Machine:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._homes: dict[str, psutil.Process] = {}
        """For each agent, the process that sent its latest request."""
        self._lodgers: dict[psutil.Process, set[str]] = {}

    def locate(self, agent: str, port: int | None) -> None:
        """Learns from a request's connection where an agent lives."""
        if port and (process := owner(self._stage.tree.alive(), port, self._stage.site.port)):
            self._homes[agent] = process
            self._lodgers.setdefault(process, set()).add(agent)

    def find(self, pattern: str) -> str | None:
        """An agent of this name whose process is known and alive."""
        known = {*self._homes, *(process.agent for process in self._stage.tree.running.values() if process.agent)}
        return next((agent for agent in sorted(known) if is_named(agent, pattern) and self._target(agent)[1]), None)

    def strike(self, fault: Fault, agent: str | None, fired: Callable[[dict[str, Any]], None]) -> bool:
        """Whether there was something to strike. `fired` is told the details first."""
        if fault.do == "corrupt_file":
            return self._corrupt(fault, fired)
        stage = self._stage
        if fault.service:
            started = services.process(fault.service) if (services := self._services()) else None
            victims = stage.tree.family(started.pid) if started else []
        else:
            started, victims = self._target(agent) if agent else (None, [])
        if not victims and not (started and fault.do == "restart"):
            return False
        agents = {name for victim in victims for name in self._lodgers.get(victim, ())}
        if agent and not fault.service:
            agents.add(agent)
        fired({"pid": started.pid if started else victims[0].pid, "agents": sorted(agents), "service": fault.service})
        if fault.do == "pause":
            send(victims, signal.SIGSTOP)
            stage.start(_resume(victims, 1 if fault.for_ is None else fault.for_))
            return True
        if started and victims:
            started.stopped = True
        for victim in victims:
            stage.tree.excuse(victim.pid)
        send(victims, signal.SIGSTOP)  # So that none of them sees another die.
        send(victims, signal.SIGKILL)
        if fault.do == "restart" and fault.service and services:
            stage.start(services.restart(fault.service, fault.for_ or 0))
        return True

    def _target(self, agent: str) -> tuple[Process | None, list[psutil.Process]]:
        """What Scrimmage started for this agent, if anything, and the processes that are the agent."""
        tree = self._stage.tree
        if agent in self._stage.scenario.roster:
            started = next((process for process in tree.running.values() if process.agent == agent), None)
            return started, tree.family(started.pid) if started else []
        home = self._homes.get(agent)
        if home is None or not is_alive(home):
            return None, []
        with suppress(psutil.Error):
            # The shell that Scrimmage put round a command stands or falls with it.
            parent = home.parent()
            root = parent if parent and parent.cmdline()[:2] == ["/bin/sh", "-c"] else home
            if (started := tree.running.get(root.pid)) and started.name in self._stage.scenario.services:
                return started, [home]
        return None, [home]

    def _services(self) -> "Services | None":
        from scrimmage.run.services import Services

        return self._stage.find(Services)

    def _corrupt(self, fault: Fault, fired: Callable[[dict[str, Any]], None]) -> bool:
        assert fault.path
        workspace = self._stage.scratch.workspace.resolve()
        literal = workspace / fault.path
        found = [literal] if literal.exists() else sorted(workspace.glob(fault.path))
        # A link may lead to one of the user's own files.
        files = [file for file in found if file.is_file() and file.resolve().is_relative_to(workspace)]
        for file in files:
            fired({"path": str(file.relative_to(workspace))})
            try:
                with file.open("r+b") as opened:
                    if fault.content is None:
                        opened.seek(file.stat().st_size // 2)
                    opened.write(_STRAY_BYTES if fault.content is None else fault.content.encode())
                    opened.truncate()
            except OSError as error:
                self._stage.log.fail("faults_fired", f"cannot corrupt {file.name}: {error.strerror}")
        return bool(files)


async def _resume(victims: list[psutil.Process], seconds: float) -> None:
    try:
        await asyncio.sleep(seconds)
    finally:
        send(victims, signal.SIGCONT)
