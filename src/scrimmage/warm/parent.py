"""A warm parent, as its worker sees it."""

import asyncio
import os
import signal
import socket
from ast import literal_eval
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from msgspec import to_builtins

from scrimmage.sandbox.descendants import descendants, send
from scrimmage.sandbox.launcher import DirectLauncher, Stdio
from scrimmage.warm.launch import START, Cold, Launch
from scrimmage.warm.lessons import Lesson
from scrimmage.warm.marks import Marks

_FORK_SECONDS = 60
_ROOM_FOR_ARGUMENTS = 256


class Stale(Exception):
    """A package has changed on disk since the parent imported it, or the parent is gone."""


class Parent:
    """Making one starts it, behind `confinement`. It ends when it is closed, or when this process ends."""

    def __init__(self, lesson: Lesson, marks: Marks, confinement: Sequence[str]) -> None:
        """`marks` are its own."""
        self.lesson = lesson
        self._marks = marks
        self._own = lesson.marks.translate(lesson, marks)
        launch = self._own.launch
        room = " " * (len(os.fsencode(" ".join(launch.words))) + _ROOM_FOR_ARGUMENTS)
        arguments = [*confinement, *launch.interpreter, START, repr({"part": "parent"}), room]
        self._channel, theirs = socket.socketpair()
        self._printed, writer = os.pipe()  # A pipe as in a run, since Python looks at its streams when it starts.
        try:
            pid = DirectLauncher().launch(
                arguments, Path(launch.cwd), launch.env, Stdio(theirs.fileno(), writer, writer)
            )
        finally:
            theirs.close()
            os.close(writer)
        self.processes = [psutil.Process(pid)]
        """The last is the interpreter."""

    async def preload(self, root: Path, own: Collection[str], per_run: Collection[str]) -> dict[str, str]:
        """The packages that have turned out unfit, with the reasons. If there are any, this parent has ended."""
        order = {
            **to_builtins(self._own),
            "root": str(root),
            "own": list(own),
            "per_run": list(per_run),
            "marks": self._marks.texts,
            "ports": self._marks.ports,
        }
        loop = asyncio.get_running_loop()
        self._channel.setblocking(False)
        line = b""
        with suppress(ConnectionError):
            await loop.sock_sendall(self._channel, f"{order!a}\n".encode())
            while not line.endswith(b"\n") and (chunk := await loop.sock_recv(self._channel, 2**16)):
                line += chunk
        self._channel.settimeout(_FORK_SECONDS)
        os.set_blocking(self._printed, False)
        printed = ""
        with suppress(BlockingIOError):
            printed = os.read(self._printed, 2**16).decode(errors="replace").strip()
        if printed:
            raise Cold(f"Python printed this as it started: {printed.splitlines()[-1]}")
        if not line:
            raise Cold("Python died while it imported the team's packages ahead of the run")
        self.processes += descendants(self.processes[0].pid)
        refusals: dict[str, str] = _answer(line).get("refusals", {})
        return refusals

    def check(self, launch: Launch, marks: Marks) -> None:
        if list(map(len, marks.texts)) != list(map(len, self._marks.texts)):
            raise Cold("this system gives out ports of fewer than five digits")
        launch.refuse_unless_like(self._marks.translate(self._own.launch, marks))

    def fork(self, launch: Launch, marks: Marks, notes: Path, stdio: Stdio, namespaces: Sequence[int]) -> int:
        """The pid of the run, which is this process's child by then."""
        certificate = launch.env.get("SSL_CERT_FILE", "")
        request = {
            "launch": to_builtins(launch),
            "marks": marks.texts,
            "notes": str(notes),
            "certificate": certificate if marks.folder in certificate else None,
        }
        raw = f"{request!a}\n".encode()
        line = b""
        with open(os.devnull, "rb") as nothing, suppress(OSError):
            stdin = nothing.fileno() if stdio.stdin is None else stdio.stdin
            socket.send_fds(self._channel, [raw[:1]], [stdin, stdio.stdout, stdio.stderr, *namespaces])
            self._channel.sendall(raw[1:])
            line = self._channel.recv(2**16)
        if not line or "pid" not in (answer := _answer(line)):
            raise Stale
        return int(answer["pid"])

    def close(self) -> None:
        self._channel.close()
        os.close(self._printed)
        first = self.processes[0]
        if first.is_running():  # Or else a run's tree has collected it, and its pid may be another's by now.
            send([first, *descendants(first.pid)], signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(first.pid, 0)


def _answer(line: bytes) -> dict[str, Any]:
    answer: dict[str, Any] = literal_eval(line.decode())
    if "problem" in answer:
        raise Cold(answer["problem"])
    return answer
