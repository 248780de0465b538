"""A run's services: started, watched, signalled and stopped."""

import asyncio
import math
import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import psutil

from scrimmage.errors import reason
from scrimmage.history import Event, Log
from scrimmage.history.payloads.run import ProcessExited
from scrimmage.history.payloads.stack import ServiceReady, ServiceStopping
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.descendants import is_alive, send
from scrimmage.sandbox.inspection import is_launcher, is_shell_string, words_of
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.services import Service
from scrimmage.stack.commands import Commands
from scrimmage.stack.readiness import Readiness
from scrimmage.stack.steps.failure import StepFailed, last_lines
from scrimmage.stack.steps.output import output_of

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGKILL)
_MARK = "SCRIMMAGE_SERVICE"


class Services:
    """A service that fails to come up, or exits unasked, fails the check `services` and ends the run."""

    def __init__(
        self,
        declared: Mapping[str, Service],
        commands: Commands,
        readiness: Readiness,
        tree: ProcessTree,
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
        drain: Callable[[], None],
    ) -> None:
        self._declared = declared
        self._commands = commands
        self._readiness = readiness
        self._tree = tree
        self._log = log
        self._supervisor = supervisor
        self._clock = clock
        self._drain = drain
        self._processes: dict[str, Process] = {}
        self._ready: set[str] = set()
        self._leaving: dict[str, list[psutil.Process]] = {}
        """The services that may exit, each with the processes that were told to."""

    def __contains__(self, name: str) -> bool:
        return name in self._declared

    def watch(self) -> None:
        """Call it once the faults watch the log: one that an exit sets off must see it first, to restart in time."""
        self._log.watch(self._on_event, needs=ProcessExited.TYPE)

    def process(self, name: str) -> Process | None:
        return self._processes.get(name)

    def name_of(self, pid: int) -> str | None:
        """The service that a process belongs to."""
        for name, process in self._processes.items():
            if any(member.pid == pid for member in self._tree.family(process.pid)):
                return name
        return None

    def excuse(self, name: str) -> None:
        """Its exit will be no failure, and what it leaves behind no leak."""
        if process := self._processes.get(name):
            self._leaving.setdefault(name, _programs(process))
            self._tree.excuse(process.pid)

    def signal(self, name: str, number: int) -> bool:
        """Signals the service's program, and not the workers below it. Whether it was running."""
        if name not in self._processes:
            return False
        programs = _programs(self._processes[name])
        if programs and number in _ENDING_SIGNALS:
            self.excuse(name)
            self._processes[name].stopped = True
        send(programs, number)
        return bool(programs)

    async def start_all(self) -> None:
        """In order, until one fails."""
        for name, service in self._declared.items():
            if service.autostart and self._supervisor.ending is None:
                await self.start(name)

    async def start(self, name: str) -> bool:
        """Whether it is up. One that is up already is left alone."""
        service = self._declared[name]
        if name in self._processes and name not in self._leaving:
            return True
        if not await self._gone(name):
            return self._fail(name, f"cannot start, since it is still running {self._grace(name):g} s after its signal")
        self._ready.discard(name)
        self._leaving.pop(name, None)
        self._processes.pop(name, None)
        began = self._log.now()
        try:
            process = self._commands.spawn_in(service.workspace, service.run, name, service.env | {_MARK: name})
            self._processes[name] = process
            await self._readiness.wait_for(name, service, process)
        except OSError as error:
            return self._fail(name, f"cannot start: {reason(error)}")
        except StepFailed as failure:
            return self._fail(name, f"is not ready: {failure.message}")
        except asyncio.CancelledError:
            if self._supervisor.ending == "timeout":
                self._log.warn(f"the service {name} was not ready when time ran out{last_lines(process.tail)}")
            raise
        took = self._log.now() - began
        self._ready.add(name)
        self._log.write(ServiceReady(name, duration_ms=round(took * 1000)))
        if service.ready and service.ready.warn_after:
            level = self._clock.scaled(service.ready.warn_after)
            if took > level:
                self._log.warn(f"{name} took {took:.1f} s to start, over the warning level of {level:g} s")
        return True

    async def stop(self, name: str, patience: float = math.inf) -> None:
        """Asks it to stop, waits for its `grace`, and then ends whatever is left of it."""
        service = self._declared[name]
        process = self._processes.get(name)
        if process is None:
            return
        self.signal(name, signal.SIGCONT)  # It may have been paused.
        self._log.write(ServiceStopping(name))
        family = self._tree.family(process.pid)
        asked = name in self._leaving
        self.excuse(name)
        process.stopped = True
        grace = min(self._grace(name), patience)
        try:
            async with asyncio.timeout(grace):
                if service.stop:
                    stopper = self._commands.spawn_in(service.workspace, service.stop, f"{name}.stop", service.env)
                    await output_of(stopper, self._tree, self._log)
                elif not asked:  # Many programs take a second signal to mean "at once".
                    send(self._leaving[name], signal.SIGTERM)
                await self._gone(name, forever=True)
                await process.wait()  # A launcher still has to pass on the exit code.
        except TimeoutError:
            self._log.warn(f"{name} did not stop within {grace:g} s, and was killed")
        except (OSError, StepFailed) as error:
            if not asked:  # Else there may have been nothing left for it to stop.
                self._log.warn(f"the stop command of {name} failed: {reason(error)}")
        await self._tree.stop(process)
        send(list(filter(is_alive, family)), signal.SIGKILL)  # Those that left its session.
        self._processes.pop(name, None)

    async def kill(self, name: str) -> None:
        if self.signal(name, signal.SIGKILL):
            await self._gone(name, forever=True)

    async def restart(self, name: str, kill: bool = True, down: float = 0) -> bool:
        """Whether it is up again. It stays down for `down` seconds."""
        if kill:
            await self.kill(name)
        if not kill or self._declared[name].stop:
            await self.stop(name)
        elif process := self._processes.get(name):
            await self._tree.stop(process, grace=0)  # Its orphans may hold its port.
        await asyncio.sleep(down)
        return await self.start(name)

    async def stop_all(self, patience: float = math.inf) -> None:
        if not self._declared:
            return
        for name in self._declared:
            self.signal(name, signal.SIGCONT)  # One that is paused could hold up the others.
        for name in reversed(list(self._declared)):
            await self.stop(name, patience)
        for process in self._tree.alive():
            with suppress(psutil.Error):
                if _MARK in process.environ():  # It slipped out of its service's family, and is no leak for that.
                    self._tree.excuse(process.pid)

    def _grace(self, name: str) -> float:
        return self._clock.scaled(self._declared[name].grace)

    async def _gone(self, name: str, forever: bool = False) -> bool:
        deadline = self._log.now() + self._grace(name)
        while any(map(is_alive, self._leaving.get(name, ()))):
            if not forever and self._log.now() > deadline:
                return False
            await asyncio.sleep(0.005)
        return True

    def _on_event(self, event: Event) -> None:
        if event.type != ProcessExited.TYPE:
            return
        exited = ProcessExited.of(event)
        name = exited.name
        process = self._processes.get(name)
        if process is None or process.pid != exited.pid or name in self._leaving:
            return
        if process.exit_code == 0 and self._declared[name].stop:
            return  # It has gone into the background.
        when = "while the run went on" if name in self._ready else "before it was ready"
        what = f"exited with {process.exit_code} {when}"
        if process.exit_code == 0:
            what += " (a service that goes into the background needs a `stop` command)"
        self._fail(name, what, event)

    def _fail(self, name: str, what: str, *events: Event) -> bool:
        """Always False, for `start` to return."""
        if self._supervisor.ending is not None:
            return False
        self._drain()
        message = f"the service {name} {what}"
        details: dict[str, Any] = {}
        if name not in self._ready:
            details["failure_type"] = "setup"
        process = self._processes.get(name)
        if process and process.tail:
            message += last_lines(process.tail)
            stream = "stderr" if process.stderr.tail else "stdout"
            details["log_file"] = str(self._log.folder.log(name, stream))
        self._log.fail("services", message, *events, **details)
        self._supervisor.end("failed")
        return False


def _programs(process: Process) -> list[psutil.Process]:
    """Who must get a signal."""
    if process.exit_code is not None:
        return []
    return list(filter(is_alive, _unwrapped(psutil.Process(process.pid))))


def _unwrapped(parent: psutil.Process) -> list[psutil.Process]:
    """A shell passes no signal on to its commands, and a launcher is only in the way."""
    words = words_of(parent)
    below = []
    if is_launcher(words) or is_shell_string(words):
        with suppress(psutil.Error):
            below = [program for child in parent.children() for program in _unwrapped(child)]
    if below and is_launcher(words):
        return below
    return [parent, *below]
