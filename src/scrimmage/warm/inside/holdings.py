"""What a package may hold on to that a fork cannot have: a thread, an open file, or the id of its process."""

from __future__ import annotations

import os
import sys
from functools import partial

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .witness import Witness


class Holdings:
    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._before = _held()
        self._holders: dict[str, list[str]] = {}
        self._pids: list[tuple[list[int], list[str]]] = []
        witness.replace(os, "getpid", partial(self._pid, os.getpid))

    def look(self) -> None:
        """After each module, to know whom to blame."""
        for thing in _held() - self._before:
            self._holders.setdefault(thing, self._witness.packages)

    def blame(self) -> None:
        if _held() - self._before:
            if (pid := os.fork()) == 0:  # Some libraries stop their threads at a fork, and start them again at need.
                os._exit(0)
            os.waitpid(pid, 0)
        for thing in _held() - self._before:
            reason = "starts a thread" if thing.startswith("thread") else "keeps a file or a socket open"
            self._witness.blame(self._holders.get(thing, []), reason)
        for (_, packages), is_kept in zip(self._pids[:], self._kept_in_a_fork()):
            if is_kept:
                self._witness.blame(packages, "keeps the id of its process")

    def _kept(self) -> bytes:
        return bytes(sys.getrefcount(box[0]) > 2 for box, _ in self._pids)  # The box's, and the argument.

    def _kept_in_a_fork(self) -> bytes:
        """A library that is made for forks, such as filelock, takes the new id in a handler."""
        kept = self._kept()
        if not any(kept):
            return kept
        reader, writer = os.pipe()
        if (pid := os.fork()) == 0:
            os.write(writer, self._kept())
            os._exit(0)
        os.close(writer)
        told = os.read(reader, len(kept))
        os.close(reader)
        os.waitpid(pid, 0)
        return told if len(told) == len(kept) else kept

    def _pid(self, getpid: Callable[[], int]) -> int:
        witness = self._witness
        pid = getpid()
        # The standard library keeps it only to notice a fork.
        if witness.is_on and not witness.places.is_standard(sys._getframe(1).f_code.co_filename):
            pid = type("int", (int,), {})(pid)  # An object of its own, even if the number is a small one.
            self._pids.append(([pid], witness.packages))
        return pid


def _held() -> set[str]:
    threads = {f"thread {name}" for name in os.listdir("/proc/self/task")}
    return threads | {name for name in os.listdir("/proc/self/fd") if os.path.lexists(f"/proc/self/fd/{name}")}
