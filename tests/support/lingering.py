"""A team that stays until it is ended, and says which processes it has."""

import signal

import psutil

from scrimmage.sandbox.descendants import is_alive
from tests.support import wait_until

LINGER = (
    "env -i setsid sh -c \"trap '' TERM; exec sleep 600\" & "
    'echo $PPID $$ $! > "$NOTE.draft"; mv "$NOTE.draft" "$NOTE"; wait'
)
"""Writes to the file $NOTE the ids of its worker, itself, and a child that has left its session."""


def hear_ctrl_c():
    """For `preexec_fn`. A shell starts background jobs, and so perhaps these tests, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def lingerers(note):
    """The worker, the team and its child, once they are all there."""
    wait_until(note.exists, "the team to start")
    return [psutil.Process(int(pid)) for pid in note.read_text().split()]


def living(processes):
    return [process for process in processes if process.is_running() and is_alive(process)]
