"""A process that carries out one run at a time, and is the subreaper of all that the run starts."""

import asyncio
import copyreg
import gc
import os
import pickle
import signal
import socket
import struct
from typing import TYPE_CHECKING, Any

import uvloop
from msgspec import UnsetType

from scrimmage.history import Result
from scrimmage.run.conclusion import errored
from scrimmage.run.execution import execute
from scrimmage.run.job import Job
from scrimmage.sandbox.descendants import become_subreaper
from scrimmage.sandbox.supervisor import Supervisor

if TYPE_CHECKING:
    from scrimmage.run.warm_runs import WarmRuns
    from scrimmage.warm.start import WarmStart

_LENGTH = struct.Struct("!Q")

# UNSET does not name its module, so pickle would search every module for it, at each message.
copyreg.pickle(UnsetType, lambda _: (UnsetType, ()))


def send(channel: socket.socket, message: object) -> None:
    raw = pickle.dumps(message)
    channel.sendall(_LENGTH.pack(len(raw)) + raw)


def receive(channel: socket.socket) -> Any:
    """The next message; None once the other end has closed."""
    try:
        head = _exactly(channel, _LENGTH.size)
        return pickle.loads(_exactly(channel, _LENGTH.unpack(head)[0]))
    except (EOFError, ConnectionError):
        return None


def _exactly(channel: socket.socket, size: int) -> bytearray:
    raw = bytearray()
    while len(raw) < size:
        chunk = channel.recv(min(size - len(raw), 2**20))
        if not chunk:
            raise EOFError
        raw += chunk
    return raw


def work(channel: socket.socket) -> None:
    """Answers each `Job` on the channel with a `Result`.

    The channel's end is the signal to stop. The kernel gives that signal for a parent that was killed outright too.
    """
    os.setsid()  # Out of the terminal's reach, and of a kill aimed at the command's process group.
    gc.freeze()  # A collection would walk, and so copy, all the memory that is shared with the command.
    subreaper = become_subreaper()
    loop = uvloop.new_event_loop()
    stopping = False
    warm_runs: WarmRuns | None = None

    def interrupt(supervisor: Supervisor) -> None:
        nonlocal stopping
        stopping = True
        loop.remove_reader(channel.fileno())
        supervisor.end("interrupted")

    def on_signal(number: int, frame: object) -> None:
        channel.shutdown(socket.SHUT_RD)

    async def carry_out(job: Job, warm: "WarmStart | None" = None) -> Result:
        supervisor = Supervisor()
        try:
            loop.set_exception_handler(lambda _, context: _escaped(supervisor, context))
            loop.add_reader(channel.fileno(), interrupt, supervisor)
            return await execute(job, supervisor, subreaper=subreaper, warm=warm)
        except Exception as error:
            return errored(job, f"{type(error).__name__}: {error}")
        finally:
            loop.remove_reader(channel.fileno())
            channel.setblocking(True)

    async def carry_out_as_asked(job: Job) -> Result:
        if stopping:
            return errored(job, "the run was interrupted")
        return await loop.create_task(warm_runs.carry_out(job) if warm_runs else carry_out(job))

    async def serve() -> None:
        nonlocal warm_runs
        baselines = None
        while not stopping:
            job = receive(channel)  # It may block, since nothing else goes on between two runs.
            if job is None:
                return
            if job.scenario.warm and warm_runs is None:
                from scrimmage.run.warm_runs import WarmRuns

                warm_runs = WarmRuns(carry_out, lambda: stopping)
            if baselines is None and job.scenario.needs_baseline:
                from scrimmage.run.baselines import Baselines

                baselines = Baselines(carry_out_as_asked)
            result = await (baselines.carry_out(job) if baselines else carry_out_as_asked(job))
            try:
                send(channel, result)
            except OSError:
                return

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    asyncio.set_event_loop(loop)
    try:
        loop.run_until_complete(serve())
    finally:
        if warm_runs:
            warm_runs.close()


def _escaped(supervisor: Supervisor, context: dict[str, Any]) -> None:
    """An error in a callback would otherwise be printed and forgotten, and the run could pass."""
    if error := context.get("exception"):
        supervisor.crash(error)
