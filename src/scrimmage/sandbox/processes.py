"""Starts a run's processes, and ends every one of them."""

import asyncio
import os
import select
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scrimmage.history import Log
from scrimmage.sandbox.descendants import descendants, is_alive, send, strays
from scrimmage.sandbox.output import Output

if TYPE_CHECKING:
    import psutil

GRACE_SECONDS = 1.0
"""Between SIGTERM and SIGKILL."""
_KILL_SECONDS = 10.0
_POLL_SECONDS = 0.01


class Process:
    """A process that Scrimmage started. It leads a session of its own."""

    def __init__(self, name: str, agent: str | None, child: "subprocess.Popen[bytes]", stdout: Output, stderr: Output):
        self.name, self.agent, self.pid = name, agent, child.pid
        self.stdin, self.stdout, self.stderr = child.stdin, stdout, stderr
        self.child = child
        self.exited = asyncio.Event()
        self.stopped = False
        """Whether Scrimmage ended it."""

    @property
    def exit_code(self) -> int | None:
        """128 + N after signal N, as in a shell."""
        return self.child.returncode

    @property
    def tail(self) -> str:
        return "\n".join(filter(None, [self.stdout.tail, self.stderr.tail]))

    async def wait(self) -> int:
        await self.exited.wait()
        return self.child.returncode


class ProcessTree:
    """Owns all children of this process while it is open, so everything that a run starts must start here."""

    def __init__(self, log: Log, marker: str | None = None) -> None:
        """`marker` is the run's HOME, given only where this process is no subreaper."""
        self._log, self._marker = log, marker
        self._outputs: dict[int, Output] = {}
        self._pipes = select.poll()
        self._sessions: set[int] = set()
        self._excused: set[psutil.Process] = set()
        self.fixtures: set[psutil.Process] = set()
        """Scrimmage's own processes that hold a sandbox open. They are not the team's."""
        self.running: dict[int, Process] = {}
        self.on_spawn: list[Callable[[Process], None]] = []
        self.before_exit: list[Callable[[], None]] = []
        """Called before each `process.exited`, so that what the process wrote is logged ahead of its end."""

    async def __aenter__(self) -> Self:
        loop = asyncio.get_running_loop()
        self._previous = signal.signal(signal.SIGCHLD, lambda *_: loop.call_soon_threadsafe(self._reap))
        return self

    async def __aexit__(self, *error: object) -> None:
        try:
            await self.end_all()
        finally:
            signal.signal(signal.SIGCHLD, self._previous)
            self.drain()
            for output in self._outputs.values():
                output.close()

    def spawn(
        self,
        arguments: Sequence[str],
        *,
        name: str,
        cwd: Path,
        env: Mapping[str, str],
        agent: str | None = None,
        stdin: bool = False,
        shown: str | None = None,
    ) -> Process:
        """Raises OSError if it cannot be started. Processes that share a name share their log files."""
        (out, out_end), (err, err_end) = os.pipe(), os.pipe()
        try:
            source = subprocess.PIPE if stdin else subprocess.DEVNULL
            child = subprocess.Popen(
                arguments, 0, stdin=source, stdout=out_end, stderr=err_end, cwd=cwd, env=env, start_new_session=True
            )
        except (OSError, ValueError) as error:  # ValueError: a zero byte in an argument or a variable.
            os.close(out)
            os.close(err)
            raise error if isinstance(error, OSError) else OSError(0, str(error), arguments[0]) from None
        finally:
            os.close(out_end)
            os.close(err_end)
        process = Process(
            name, agent, child, Output(out, self._log, name, "stdout"), Output(err, self._log, name, "stderr")
        )
        self.running[child.pid] = process
        self._outputs |= {out: process.stdout, err: process.stderr}
        for pipe in (out, err):
            self._pipes.register(pipe, select.POLLIN)
        if self._marker:
            self._sessions.add(child.pid)
        started = {"name": name, "pid": child.pid, "command": shown or " ".join(arguments)}
        self._log.add("process.started", started, agent=agent)
        for listener in self.on_spawn:
            listener(process)
        return process

    def drain(self) -> None:
        """Asks once which pipes hold something, since this runs at every model request and a team may have hundreds."""
        for pipe, _ in self._pipes.poll(0):
            if output := self._outputs.get(pipe):
                output.drain()
                if not output.open and self._outputs.get(pipe) is output:  # Its number may have been reused.
                    self._pipes.unregister(pipe)
                    del self._outputs[pipe]

    def alive(self) -> list["psutil.Process"]:
        """Every living process of the run."""
        found = descendants() if self._reap() else []  # With no child there is no descendant, and no need to look.
        if self._marker:
            found = list({*found, *strays(self._sessions, self._marker)})
        return [process for process in found if process not in self.fixtures]

    def family(self, pid: int) -> list["psutil.Process"]:
        """A process of the run, with its descendants and the orphans in its session. Empty for any other pid."""
        below = set(descendants(pid))
        return [
            process for process in self.alive() if process.pid == pid or process in below or _session(process) == pid
        ]

    def excuse(self, pid: int) -> None:
        """This process and its descendants will not count as leaks."""
        self._excused.update(self.family(pid))

    def signal(self, pid: int, number: int) -> bool:
        """Signals one process if it is the run's own, and says whether it was."""
        targets = [process for process in self.alive() if process.pid == pid]
        if number == signal.SIGKILL:
            self.excuse(pid)  # It gets no chance to end its children.
        send(targets, number)
        return bool(targets)

    async def stop(self, process: Process, grace: float = GRACE_SECONDS) -> None:
        """Ends a process and its family: SIGTERM, then SIGKILL for what is left after `grace` seconds."""
        process.stopped = not process.exited.is_set()
        family = self.family(process.pid)
        await self._end(lambda: list({*filter(is_alive, family), *self.family(process.pid)}), grace)
        self._reap()

    async def leaks(self, patience: float, ours: Callable[[Process], bool]) -> list["psutil.Process"]:
        """What is still alive after `patience` seconds. The families of the processes that are `ours` do not count."""
        deadline = self._log.now() + patience
        while left := self.alive():
            roots = [p.pid for p in self.running.values() if ours(p)] + [p.pid for p in self._excused if p in left]
            spared = {member for pid in roots for member in self.family(pid)}
            left = [process for process in left if process not in spared and is_alive(process)]
            if not left or self._log.now() >= deadline:
                break
            await asyncio.sleep(_POLL_SECONDS * 2)
        return left

    async def end_all(self) -> None:
        for process in self.running.values():
            process.stopped = True
        await self._end(self.alive, GRACE_SECONDS)

    async def _end(self, find: Callable[[], list["psutil.Process"]], grace: float) -> None:
        if not (left := find()):
            return
        send(left, signal.SIGTERM)
        send(left, signal.SIGCONT)  # A paused process cannot act on SIGTERM.
        started = self._log.now()
        while left := find():
            waited = self._log.now() - started
            if waited > grace + _KILL_SECONDS:
                self._log.warn(f"these processes could not be ended: {', '.join(str(p.pid) for p in left)}")
                return
            if waited > grace:
                send(left, signal.SIGSTOP)  # So that none forks while the others are being killed.
                send(left, signal.SIGKILL)
            await asyncio.sleep(_POLL_SECONDS)
        self._reap()

    def _reap(self) -> bool:
        """Collects every child that has ended, adopted orphans included. Whether any child is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            if process := self.running.pop(pid, None):
                self._record_exit(process, os.waitstatus_to_exitcode(status))

    def _record_exit(self, process: Process, code: int) -> None:
        process.child.returncode = code if code >= 0 else 128 - code
        process.stdout.drain()
        process.stderr.drain()
        for listener in self.before_exit:
            listener()
        if process.stdin:
            with suppress(OSError):
                process.stdin.close()
        data = {"name": process.name, "pid": process.pid, "exit_code": process.exit_code, "stopped": process.stopped}
        self._log.add("process.exited", data, agent=process.agent)
        process.exited.set()


def _session(process: "psutil.Process") -> int | None:
    try:
        return os.getsid(process.pid)
    except OSError:
        return None
