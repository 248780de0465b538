"""Finds every process that this one started, however it tried to get away."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_PR_SET_CHILD_SUBREAPER = 36


def become_subreaper() -> bool:
    """Makes orphans this process's children, not init's, so that even `env -i setsid` stays in sight. Linux only."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def descendants(of: int | None = None) -> list["psutil.Process"]:
    """The living descendants of a process, by default this one."""
    import psutil

    try:
        return [process for process in psutil.Process(of).children(recursive=True) if is_alive(process)]
    except psutil.Error:
        return []


def strays(sessions: Collection[int], marker: str) -> list["psutil.Process"]:
    """Where there is no subreaper: orphans known by a session that we began, or by a run's unique HOME."""
    import psutil

    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if is_alive(process) and (os.getsid(process.pid) in sessions or process.environ().get("HOME") == marker):
                found.append(process)
    return found


def is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        # A process whose first thread has ended looks like a zombie while its other threads work on.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def send(processes: Collection["psutil.Process"], signal: int) -> None:
    """psutil checks each start time first, so a pid that was reused is never hit."""
    import psutil

    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(signal)


def command_of(process: "psutil.Process") -> str:
    import psutil

    try:
        return " ".join(process.cmdline()) or process.name()
    except psutil.Error:
        return "?"
