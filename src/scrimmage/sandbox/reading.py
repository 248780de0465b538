"""Tells from the system call that a thread sleeps in whether it waits to read a certain file."""

import os
import re
import select
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

_FORMS = {
    "x86_64": {"read": (0, 19), "poll": (7, 271), "select": (23, 270), "epoll": (232, 281, 441)},
    "aarch64": {"read": (63, 65), "poll": (73,), "select": (72,), "epoll": (22, 441)},
}
_POLLED = struct.Struct("ihh")
_MOST_DESCRIPTORS = 1024


def reading(pid: int, call: bytes, file: os.stat_result) -> Literal["alone", "among others", "unknown"] | None:
    """Whether it waits for that file alone, as `input()` does, or as an event loop does. None if it does not.

    `call` is what the thread's `syscall` file in /proc says.
    """
    forms = _FORMS.get(os.uname().machine)
    if not (forms and call):
        return "unknown"
    number, *words = call.split()
    form = next((form for form, numbers in forms.items() if number.isdigit() and int(number) in numbers), None)
    if form is None:
        return None
    try:
        descriptors = list(_descriptors(pid, form, [int(word, 16) for word in words]))
    except PermissionError:
        return "unknown"
    except (OSError, struct.error):  # It has woken meanwhile.
        return None
    for descriptor in descriptors:
        with suppress(OSError):
            if os.path.samestat(os.stat(f"/proc/{pid}/fd/{descriptor}"), file):
                return "alone" if len(descriptors) == 1 and form != "epoll" else "among others"
    return None


def _descriptors(pid: int, form: str, arguments: list[int]) -> Iterator[int]:
    first, second = arguments[:2]
    if form == "read":
        yield first
    elif form == "epoll":
        watched = Path(f"/proc/{pid}/fdinfo/{first}").read_text()
        for descriptor, events in re.findall(r"tfd:\s*(\d+)\s+events:\s*(\w+)", watched):
            if int(events, 16) & select.POLLIN:
                yield int(descriptor)
    elif form == "poll":
        table = _memory(pid, first, min(second, _MOST_DESCRIPTORS) * _POLLED.size)
        yield from (descriptor for descriptor, events, _ in _POLLED.iter_unpack(table) if events & select.POLLIN)
    else:
        count = min(first, _MOST_DESCRIPTORS)
        bits = int.from_bytes(_memory(pid, second, (count + 7) // 8), "little")
        yield from (descriptor for descriptor in range(count) if bits >> descriptor & 1)


def _memory(pid: int, address: int, size: int) -> bytes:
    if not address:
        return b""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
