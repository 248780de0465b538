"""Starts a run's processes, and ends every one of them."""

import asyncio
import os
import select
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from scrimmage.history import Log
from scrimmage.history.payloads.run import ProcessExited, ProcessStarted
from scrimmage.sandbox.descendants import descendants, is_alive, send, strays
from scrimmage.sandbox.launcher import Launcher, Stdio
from scrimmage.sandbox.output import Output

if TYPE_CHECKING:
    import psutil

    from scrimmage.sandbox.pseudo_terminal import Window

GRACE_SECONDS = 1.0
"""Between SIGTERM and SIGKILL."""
_KILL_SECONDS = 10.0
_POLL_SECONDS = 0.01


class Process:
    """A process that Scrimmage started. It leads a session of its own."""

    def __init__(
        self, name: str, agent: str | None, pid: int, stdin: BinaryIO | None, stdout: Output, stderr: Output
    ) -> None:
        self.name = name
        self.agent = agent
        self.pid = pid
        self.stdin = stdin
        self.stdout = stdout
        self.stderr = stderr
        self.terminal: str | None = None
        """The path of the one that is its stdin, if one is."""
        self.echo: Callable[[bytes], None] = lambda raw: None
        """Whoever writes to its stdin calls this first, for the sake of its recording."""
        self.exited = asyncio.Event()
        self.exit_code: int | None = None
        """128 + N after signal N, as in a shell."""
        self.stopped = False
        """Whether Scrimmage ended it."""

    @property
    def tail(self) -> str:
        return "\n".join(filter(None, [self.stdout.tail, self.stderr.tail]))

    async def wait(self) -> int:
        await self.exited.wait()
        assert self.exit_code is not None
        return self.exit_code


class ProcessTree:
    """Owns all children of this process while it is open, so everything that a run starts must start here."""

    def __init__(
        self,
        log: Log,
        *,
        marker: str | None,
        ignores: Callable[["psutil.Process"], bool],
        read_sources: Callable[[], None],
    ) -> None:
        """`marker` is the run's HOME, given only where this process is no subreaper.

        `read_sources` is called before each `process.exited`, so that what the process wrote is logged ahead of it.
        """
        self._log = log
        self._marker = marker
        self._ignores = ignores
        self._read_sources = read_sources
        self._outputs: dict[int, Output] = {}
        self._pipes = select.poll()
        self._sessions: set[int] = set()
        self._excused: set[psutil.Process] = set()
        self.running: dict[int, Process] = {}

    async def __aenter__(self) -> Self:
        loop = asyncio.get_running_loop()
        self._previous = signal.signal(signal.SIGCHLD, lambda *_: loop.call_soon_threadsafe(self._reap))
        return self

    async def __aexit__(self, *error: object) -> None:
        try:
            await self._end_all()
        finally:
            signal.signal(signal.SIGCHLD, self._previous)
            self.drain()
            for output in self._outputs.values():
                output.close()

    def spawn(
        self,
        launcher: Launcher,
        arguments: Sequence[str],
        *,
        name: str,
        cwd: Path,
        env: Mapping[str, str],
        agent: str | None = None,
        stdin: bool = False,
        shown: str | None = None,
        warm: bool = False,
        window: "Window | None" = None,
        tty: bool = False,
    ) -> Process:
        """Raises OSError if it cannot be started. Processes that share a name share their log files.

        With a `window`, its stdout and its stderr are a terminal each, so that they can still be told apart.
        With `tty` too, it reads from the first of them.
        """
        open_output = partial(self._open_terminal, window, name) if window else os.pipe
        pid, ours, terminal = _launch_with_pipes(
            launcher, arguments, cwd, env, stdin, open_output, window if tty else None
        )
        process = Process(
            name,
            agent,
            pid,
            stdin=None if ours.stdin is None else os.fdopen(ours.stdin, "wb", buffering=0),
            stdout=self._follow(ours.stdout, name, "stdout"),
            stderr=self._follow(ours.stderr, name, "stderr"),
        )
        process.terminal = terminal
        self.running[pid] = process
        if self._marker:
            self._sessions.add(pid)
        started = ProcessStarted(name, pid, shown or " ".join(arguments), warm, process.stdout.is_terminal, tty)
        self._log.write(started, agent=agent)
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
        found = []
        if self._reap():  # With no child there is no descendant, and no need to look.
            found = descendants()
        if self._marker:
            found = list({*found, *strays(self._sessions, self._marker)})
        return [process for process in found if not self._ignores(process)]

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

    async def leaks(self, patience: float) -> list["psutil.Process"]:
        """What is still alive after `patience` seconds.

        What Scrimmage started and still has running, such as a `verify`, is for Scrimmage to end, with its family.
        """
        deadline = self._log.now() + patience
        while left := self.alive():
            roots = [*self.running, *(process.pid for process in self._excused if process in left)]
            spared = {member for pid in roots for member in self.family(pid)}
            left = [process for process in left if process not in spared and is_alive(process)]
            if not left or self._log.now() >= deadline:
                break
            await asyncio.sleep(_POLL_SECONDS * 2)
        return left

    def _open_terminal(self, window: "Window", name: str) -> tuple[int, int]:
        from scrimmage.sandbox.pseudo_terminal import open_terminal

        try:
            return open_terminal(window)
        except OSError as error:
            self._log.warn(f"{name} is recorded from a pipe, since it can have no terminal: {error.strerror}")
            return os.pipe()

    def _follow(self, pipe: int, name: str, stream: str) -> Output:
        output = Output(pipe, self._log, name, stream)
        self._outputs[pipe] = output
        self._pipes.register(pipe, select.POLLIN)
        return output

    async def _end_all(self) -> None:
        for process in self.running.values():
            process.stopped = True
        await self._end(self.alive, GRACE_SECONDS)

    async def _end(self, find: Callable[[], list["psutil.Process"]], grace: float) -> None:
        left = find()
        if not left:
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
        process.exit_code = code if code >= 0 else 128 - code
        process.stdout.drain()
        process.stderr.drain()
        self._read_sources()
        if process.stdin:
            with suppress(OSError):
                process.stdin.close()
        self._log.write(
            ProcessExited(process.name, process.pid, process.exit_code, process.stopped), agent=process.agent
        )
        process.exited.set()


def _launch_with_pipes(
    launcher: Launcher,
    arguments: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    with_stdin: bool,
    open_output: Callable[[], tuple[int, int]],
    tty: "Window | None",
) -> tuple[int, Stdio, str | None]:
    """The pid, our ends of the pipes, and the path of the terminal that it reads from."""
    with ExitStack() as always, ExitStack() as on_failure:
        our_stdin = its_stdin = terminal = None
        if tty:
            from scrimmage.sandbox.pseudo_terminal import open_two_way_terminal

            our_stdout, its_stdout = _owned(open_two_way_terminal(tty), reader=on_failure, writer=always)
            its_stdin, our_stdin = _owned((os.dup(its_stdout), os.dup(our_stdout)), reader=always, writer=on_failure)
            terminal = os.ttyname(its_stdin)
        else:
            if with_stdin:
                its_stdin, our_stdin = _owned(os.pipe(), reader=always, writer=on_failure)
            our_stdout, its_stdout = _owned(open_output(), reader=on_failure, writer=always)
        our_stderr, its_stderr = _owned(open_output(), reader=on_failure, writer=always)
        pid = launcher.launch(arguments, cwd, env, Stdio(its_stdin, its_stdout, its_stderr))
        on_failure.pop_all()
    return pid, Stdio(our_stdin, our_stdout, our_stderr), terminal


def _owned(ends: tuple[int, int], reader: ExitStack, writer: ExitStack) -> tuple[int, int]:
    """Each end is closed with the stack that is given for it."""
    read_end, write_end = ends
    reader.callback(os.close, read_end)
    writer.callback(os.close, write_end)
    return read_end, write_end


def _session(process: "psutil.Process") -> int | None:
    try:
        return os.getsid(process.pid)
    except OSError:
        return None
