"""Faults on a team's processes and files."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psutil

from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.plan import is_named
from scrimmage.run.stage import Stage
from scrimmage.sandbox.descendants import is_alive, send
from scrimmage.sandbox.inspection import is_launcher, is_shell_string, words_of
from scrimmage.sandbox.processes import Process
from scrimmage.sandbox.sockets import owner

if TYPE_CHECKING:
    from scrimmage.stack.services import Services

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
        known = {*self._homes, *self._stage.scenario.roster}
        return next((agent for agent in sorted(known) if is_named(agent, pattern) and self._processes(agent)), None)

    def strike(self, fault: Fault, agent: str | None, fired: Callable[[dict[str, Any]], None]) -> bool:
        """Whether there was something to strike. `fired` is told the details first."""
        if fault.do == "corrupt_file":
            return self._corrupt(fault, fired)
        stage, services = self._stage, self._services()
        if fault.service:
            root = services.process(fault.service) if services else None
            victims = stage.tree.family(root.pid) if root else []
        else:
            root, victims = (self._started(agent), self._processes(agent)) if agent else (None, [])
        if not victims and not (root and fault.do == "restart"):
            return False
        agents = {name for victim in victims for name in self._lodgers.get(victim, ())}
        if agent and not fault.service:
            agents.add(agent)
        fired({"pid": root.pid if root else victims[0].pid, "agents": sorted(agents), "service": fault.service})
        send(victims, signal.SIGSTOP)  # Also before a kill, so that none of them sees another die.
        if fault.do == "pause":
            stage.supervisor.start(_resume(victims, 1 if fault.for_ is None else fault.for_))
            return True
        if root and victims:
            root.stopped = True
        if services and (name := fault.service or _service_run_by(victims[0], services)):
            services.excuse(name)
        for victim in victims:
            stage.tree.excuse(victim.pid)
        send(victims, signal.SIGKILL)
        if services and fault.service and fault.do == "restart":
            stage.supervisor.start(services.restart(fault.service, down=fault.for_ or 0))
        return True

    def _started(self, agent: str) -> Process | None:
        """The process of an agent on the roster."""
        running = self._stage.tree.running.values() if agent in self._stage.scenario.roster else ()
        return next((process for process in running if process.agent == agent), None)

    def _processes(self, agent: str) -> list[psutil.Process]:
        if root := self._started(agent):
            return self._stage.tree.family(root.pid)
        return [home] if (home := self._homes.get(agent)) and is_alive(home) else []

    def _services(self) -> "Services | None":
        if not self._stage.scenario.services:
            return None
        from scrimmage.stack.services import Services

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


def _service_run_by(process: psutil.Process, services: "Services") -> str | None:
    """The service that falls with this process. One that only loses a worker must still stay up."""
    name = services.name_of(process.pid)
    if not (name and (root := services.process(name))):
        return None
    with suppress(psutil.Error):
        while process.pid != root.pid and (parent := process.parent()):
            if not (is_launcher(words := words_of(parent)) or is_shell_string(words)):
                return None
            process = parent
    return name


async def _resume(victims: list[psutil.Process], seconds: float) -> None:
    try:
        await asyncio.sleep(seconds)
    finally:
        send(victims, signal.SIGCONT)
