"""A run's services: started, watched, signalled and stopped."""

import asyncio
import signal
from contextlib import suppress
from typing import Any

import psutil

from scrimmage.history import Event
from scrimmage.run.stage import Stage
from scrimmage.sandbox.descendants import is_alive, send
from scrimmage.sandbox.inspection import is_launcher, is_shell_string, words_of
from scrimmage.sandbox.processes import Process
from scrimmage.stack.readiness import become_ready
from scrimmage.stack.steps.commands import output_of, start_in
from scrimmage.stack.steps.failure import StepFailed, last_lines, reason

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGKILL)
_MARK = "SCRIMMAGE_SERVICE"


class Services:
    """A service that fails to come up, or exits unasked, fails the check `services` and ends the run."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._declared = stage, stage.scenario.services
        self._processes: dict[str, Process] = {}
        self._ready: set[str] = set()
        self._leaving: dict[str, list[psutil.Process]] = {}
        """The services that may exit, each with the processes that were told to."""
        stage.log.watch(self._on_event)

    def __contains__(self, name: str) -> bool:
        return name in self._declared

    def process(self, name: str) -> Process | None:
        return self._processes.get(name)

    def name_of(self, pid: int) -> str | None:
        """The service that a process belongs to."""
        families = ((name, self._stage.tree.family(process.pid)) for name, process in self._processes.items())
        return next((name for name, family in families if any(member.pid == pid for member in family)), None)

    def excuse(self, name: str) -> None:
        """Its exit will be no failure, and what it leaves behind no leak."""
        if process := self._processes.get(name):
            self._leaving.setdefault(name, _programs(process))
            self._stage.tree.excuse(process.pid)

    def signal(self, name: str, number: int) -> bool:
        """Signals the service's program, and not the workers below it. Whether it was running."""
        programs = _programs(self._processes[name]) if name in self._processes else []
        if programs and number in _ENDING_SIGNALS:
            self.excuse(name)
            self._processes[name].stopped = True
        send(programs, number)
        return bool(programs)

    async def start(self, name: str) -> bool:
        """Whether it is up. One that is up already is left alone."""
        stage, service = self._stage, self._declared[name]
        if name in self._processes and name not in self._leaving:
            return True
        if not await self._gone(name):
            return self._fail(name, f"cannot start, since it is still running {self._grace(name):g} s after its signal")
        self._ready.discard(name)
        self._leaving.pop(name, None)
        self._processes.pop(name, None)
        began = stage.log.now()
        try:
            process = start_in(stage, service.run, name, service.workspace, service.env | {_MARK: name})
            self._processes[name] = process
            await become_ready(stage, name, service, process)
        except OSError as error:
            return self._fail(name, f"cannot start: {reason(error)}")
        except StepFailed as failure:
            return self._fail(name, f"is not ready: {failure.message}")
        except asyncio.CancelledError:
            if stage.supervisor.ending == "timeout":
                stage.log.warn(f"the service {name} was not ready when time ran out{last_lines(process.tail)}")
            raise
        took = stage.log.now() - began
        self._ready.add(name)
        stage.log.add("service.ready", {"name": name, "duration_ms": round(took * 1000)})
        if (
            service.ready
            and service.ready.warn_after
            and took > (level := stage.clock.scaled(service.ready.warn_after))
        ):
            stage.log.warn(f"{name} took {took:.1f} s to start, over the warning level of {level:g} s")
        return True

    async def stop(self, name: str, patience: float = float("inf")) -> None:
        """Asks it to stop, waits for its `grace`, and then ends whatever is left of it."""
        stage, service = self._stage, self._declared[name]
        if (process := self._processes.get(name)) is None:
            return
        self.signal(name, signal.SIGCONT)  # It may have been paused.
        stage.log.add("service.stopping", {"name": name})
        family, asked = stage.tree.family(process.pid), name in self._leaving
        self.excuse(name)
        process.stopped = True
        grace = min(self._grace(name), patience)
        try:
            async with asyncio.timeout(grace):
                if service.stop:
                    await output_of(
                        stage, start_in(stage, service.stop, f"{name}.stop", service.workspace, service.env)
                    )
                elif not asked:  # Many programs take a second signal to mean "at once".
                    send(self._leaving[name], signal.SIGTERM)
                await self._gone(name, forever=True)
                await process.wait()  # A launcher still has to pass on the exit code.
        except TimeoutError:
            stage.log.warn(f"{name} did not stop within {grace:g} s, and was killed")
        except (OSError, StepFailed) as error:
            if not asked:  # Else there may have been nothing left for it to stop.
                stage.log.warn(f"the stop command of {name} failed: {reason(error)}")
        await stage.tree.stop(process)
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
            await self._stage.tree.stop(process, grace=0)  # Its orphans may hold its port.
        await asyncio.sleep(down)
        return await self.start(name)

    async def stop_all(self, patience: float = float("inf")) -> None:
        for name in self._declared:
            self.signal(name, signal.SIGCONT)  # One that is paused could hold up the others.
        for name in reversed(self._declared):
            await self.stop(name, patience)
        for process in self._stage.tree.alive() if self._declared else ():
            with suppress(psutil.Error):
                if _MARK in process.environ():  # It slipped out of its service's family, and is no leak for that.
                    self._stage.tree.excuse(process.pid)

    def _grace(self, name: str) -> float:
        return self._stage.clock.scaled(self._declared[name].grace)

    async def _gone(self, name: str, forever: bool = False) -> bool:
        deadline = self._stage.log.now() + self._grace(name)
        while any(map(is_alive, self._leaving.get(name, ()))):
            if not forever and self._stage.log.now() > deadline:
                return False
            await asyncio.sleep(0.005)
        return True

    def _on_event(self, event: Event) -> None:
        name = event.data.get("name") if event.type == "process.exited" else None
        if name in self._processes and name not in self._leaving and self._processes[name].pid == event.data["pid"]:
            code = event.data["exit_code"]
            if code != 0 or not self._declared[name].stop:
                when = "while the run went on" if name in self._ready else "before it was ready"
                hint = " (a service that goes into the background needs a `stop` command)" if code == 0 else ""
                self._fail(name, f"exited with {code} {when}{hint}", event)

    def _fail(self, name: str, what: str, *events: Event) -> bool:
        stage, process = self._stage, self._processes.get(name)
        if stage.supervisor.ending is None:
            stage.drain()
            details: dict[str, Any] = {} if name in self._ready else {"failure_type": "setup"}
            if process and process.tail:
                details["log_file"] = str(stage.log.folder.log(name, "stderr" if process.stderr.tail else "stdout"))
            message = f"the service {name} {what}{last_lines(process.tail if process else '')}"
            stage.log.fail("services", message, *events, **details)
            stage.supervisor.end("failed")
        return False


def _programs(process: Process) -> list[psutil.Process]:
    """Who must get a signal. A shell passes none on to its commands, and a launcher is only in the way."""

    def below(parent: psutil.Process) -> list[psutil.Process]:
        words = words_of(parent)
        wraps = is_launcher(words) or is_shell_string(words)
        found = []
        with suppress(psutil.Error):
            found = [program for child in parent.children() for program in below(child)] if wraps else []
        return found if found and is_launcher(words) else [parent, *found]

    return list(filter(is_alive, below(psutil.Process(process.pid)))) if process.exit_code is None else []
