"""A warm parent: it imports once, and then forks a run for each request on its standard input, which is a socket."""

from __future__ import annotations

import _socket
import fcntl
import gc
import os
import select

from . import facts, generators, startup
from .ending import Ending
from .joining import join
from .marks import Marks
from .places import Places
from .preloading import Preloaded
from .program import Program, show_as
from .revealing import Revealer
from .variables import set_variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

try:
    import ctypes
except ImportError:  # Only a sandbox cannot do without it.
    ctypes = None  # type: ignore[assignment]

_MOST_DESCRIPTORS = 16
_STUCK = "a package takes the gateway's port or a folder of the run apart at its import; have it do that later"


def prepare(order: dict[str, Any]) -> Callable[[], None]:
    channel = _socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    parent = Parent(channel)
    while not parent.serve():
        pass
    return parent.run


class Parent:
    def __init__(self, channel: _socket.socket) -> None:
        self._channel = channel
        order, _ = self._receive()
        self._end_with_the_worker(True)
        given = order["launch"]["env"]
        # A launcher such as pyenv's may have changed variables before Python started, and so may Python.
        self._added = {name: os.environ.get(name) for name in {*given, *os.environ}}
        self._added = {name: value for name, value in self._added.items() if value != given.get(name)}
        places = Places(order["root"], order["own"])
        if problem := startup.problem(places):
            self._send({"problem": problem})
            os._exit(0)
        self._program = Program(order["launch"])
        gc.disable()  # Imports make little garbage, and looking for it is much of their time.
        self._preloaded = Preloaded(order, places)
        if self._preloaded.refusals:
            self._send({"refusals": self._preloaded.refusals})
            os._exit(0)
        self._revealer = Revealer(self._preloaded.steps)
        self._ending = Ending(self._revealer, ctypes.PyDLL(None).exit if ctypes else None)
        marks = order["marks"]
        ports = order["ports"]
        del order, given
        gc.collect()
        self._marks = Marks(marks, ports)
        gc.freeze()  # Or each run's collections would copy all the memory that it shares with this process.
        self._send({"problem": _STUCK} if self._marks.is_stuck else {})

    def serve(self) -> bool:
        """One request. Whether this process is now the run."""
        request, descriptors = self._receive()
        if self._preloaded.is_stale():
            self._send({"stale": True})
            os._exit(0)
        reader, writer = os.pipe()
        between = os.fork()
        if between == 0:
            os.close(reader)
            self._become(request, descriptors, writer)
            return True
        for descriptor in (writer, *descriptors):
            os.close(descriptor)
        os.waitpid(between, 0)  # The run is then an orphan, and so the worker's own child.
        with open(reader, "rb", buffering=0) as answer:
            self._channel.sendall(answer.read(2**16) or b"{'problem': 'the fork died'}\n")
        return False

    def run(self) -> None:
        self._ending.run(self._program.run)

    def _become(self, request: dict[str, Any], descriptors: list[int], answer: int) -> None:
        launch = request["launch"]
        try:
            self._channel.close()
            self._marks.replace(request["marks"])
            show_as(launch["words"])
            if namespaces := descriptors[3:]:
                join(ctypes, namespaces)
            os.chdir(launch["cwd"])
            if pid := os.fork():
                os.write(answer, b"{'pid': %d}\n" % pid)
                os._exit(0)
        except Exception as error:
            os.write(answer, f"{ {'problem': f'the fork failed: {error}'}!a}\n".encode())
            os._exit(0)
        os.setsid()
        for number, descriptor in enumerate(descriptors[:3]):
            os.dup2(descriptor, number)
        for descriptor in (answer, *descriptors):
            os.close(descriptor)
        self._take_over(request)

    def _take_over(self, request: dict[str, Any]) -> None:
        launch = request["launch"]
        env = {**launch["env"], **self._added}
        for name in [*env, *(os.environ.keys() - env.keys())]:  # All, since C has copies of its own.
            set_variable(name, env.get(name))
        facts.started_with.clear()
        facts.started_with.update(os.environ)
        self._program.take_arguments(launch)
        generators.seed_the_new()
        for context in self._marks.contexts if request["certificate"] else ():
            context.load_verify_locations(request["certificate"])
        self._revealer.begin(request["notes"])
        gc.enable()

    def _end_with_the_worker(self, on: bool) -> None:
        """While nobody reads the channel, its end brings a SIGIO, which is fatal."""
        fcntl.fcntl(self._channel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(self._channel, fcntl.F_SETFL, os.O_ASYNC if on else 0)
        if on and select.select([self._channel], [], [], 0)[0]:  # It has ended already.
            os._exit(0)

    def _receive(self) -> tuple[Any, list[int]]:
        line = b""
        descriptors: list[int] = []
        while not line.endswith(b"\n"):
            chunk, extras, _, _ = self._channel.recvmsg(2**16, _socket.CMSG_SPACE(4 * _MOST_DESCRIPTORS))
            if not chunk:
                os._exit(0)
            line += chunk
            for _, _, packed in extras:
                descriptors += memoryview(packed).cast("i")
        return eval(line), descriptors

    def _send(self, answer: object) -> None:
        self._end_with_the_worker(False)
        self._channel.sendall(f"{answer!a}\n".encode())
