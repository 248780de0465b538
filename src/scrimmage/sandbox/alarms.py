"""Tells from the system call that a thread sleeps in whether it may wake by itself."""

import os
from functools import lru_cache

# By machine and system call: None for a call with no timeout, or else which argument holds it, and in which form.
_MILLISECONDS = "milliseconds"
_POINTER = "pointer"
_WAITS: dict[str, dict[int, tuple[int, str] | None]] = {
    "x86_64": {
        # read, write, readv, pause, accept, recvfrom, recvmsg, wait4, fcntl, flock, sigsuspend, waitid, openat, accept4
        **dict.fromkeys([0, 1, 19, 34, 43, 45, 47, 61, 72, 73, 130, 247, 257, 288]),
        7: (2, _MILLISECONDS),  # poll
        23: (4, _POINTER),  # select
        202: (3, _POINTER),  # futex
        232: (3, _MILLISECONDS),  # epoll_wait
        270: (4, _POINTER),  # pselect6
        271: (2, _POINTER),  # ppoll
        281: (3, _MILLISECONDS),  # epoll_pwait
    },
    "aarch64": {
        # fcntl, flock, openat, read, write, readv, waitid, sigsuspend, accept, recvfrom, recvmsg, accept4, wait4
        **dict.fromkeys([25, 32, 56, 63, 64, 65, 95, 133, 202, 207, 212, 242, 260]),
        22: (3, _MILLISECONDS),  # epoll_pwait
        72: (4, _POINTER),  # pselect6
        73: (2, _POINTER),  # ppoll
        98: (3, _POINTER),  # futex
    },
}


@lru_cache(maxsize=4096)
def has_alarm(call: bytes, within: float) -> bool:
    """`call` is what a thread's `syscall` file in /proc says. True when in doubt."""
    waits = _WAITS.get(os.uname().machine, {})
    number, *arguments = call.split() or [b""]
    if not number.isdigit() or int(number) not in waits:
        return True
    timeout = waits[int(number)]
    if timeout is None:
        return False
    position, form = timeout
    value = int(arguments[position], 16)
    if form == _POINTER:
        return value != 0
    return value & 0xFFFFFFFF <= within * 1000
