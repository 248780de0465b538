"""Takes a fork into a run's sandbox, with no more rights than a program that was started there."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PR_CAPBSET_DROP = 24
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION = 0x20080522


def join(ctypes: Any, namespaces: list[int]) -> None:
    """In the order given. The one for pids holds only for children, so a fork must follow."""
    libc = ctypes.CDLL(None, use_errno=True)

    def must(result: int) -> None:
        if result:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    def prctl(option: int, value: int) -> int:
        return int(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))

    for namespace in namespaces:
        must(libc.setns(namespace, 0))
    capability = 0
    while prctl(_PR_CAPBSET_DROP, capability) == 0:  # It fails past the last one.
        capability += 1
    must(capability == 0)
    must(libc.capset((ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()))
    must(prctl(_PR_SET_NO_NEW_PRIVS, 1))
