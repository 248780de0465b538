"""What a team that does nothing may rightly be waiting for, as far as /proc tells."""

import os
import signal
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

_CALLS = {
    "x86_64": {
        "a lock": (202,),
        "an event": (7, 23, 232, 270, 271, 281, 441),
        "a child process": (61, 247),
        "a pipe or socket": (0, 1, 19, 45, 47),
        "time to pass": (35, 230),
    },
    "aarch64": {
        "a lock": (98,),
        "an event": (22, 72, 73, 441),
        "a child process": (95, 260),
        "a pipe or socket": (63, 64, 65, 207, 212),
        "time to pass": (101, 115),
    },
}
_ESTABLISHED = "01"
_LISTENING = "0A"


def awaited(call: bytes) -> str:
    """`call` is what a thread's `syscall` file says."""
    number = call.partition(b" ")[0]
    for what, numbers in _CALLS.get(os.uname().machine, {}).items():
        if number.isdigit() and int(number) in numbers:
            return what
    return "something"


def expects_others(pid: int, our_ports: Container[int] | None) -> bool:
    """Whether it listens, is paused, or is connected to a server that is not Scrimmage. None stands for all ports."""
    with suppress(OSError):
        if "\nState:\tT" in Path(f"/proc/{pid}/status").read_text(errors="replace"):
            return True
        for state, _, remote_port in _sockets(pid):
            if state == _LISTENING or (
                state == _ESTABLISHED and our_ports is not None and remote_port not in our_ports
            ):
                return True
    return False


def listening_ports(pid: int) -> set[int]:
    with suppress(OSError):
        return {port for state, port, _ in _sockets(pid) if state == _LISTENING}
    return set()


def catches_alarm(pid: int) -> bool:
    """A timer that sends a signal does not show in a system call."""
    with suppress(OSError):
        caught = Path(f"/proc/{pid}/status").read_text(errors="replace").partition("SigCgt:")[2].split()[0]
        return bool(int(caught, 16) >> (signal.SIGALRM - 1) & 1)
    return False


def _sockets(pid: int) -> Iterator[tuple[str, int, int]]:
    """Each with its state and both ports. The tables are those of its own network, which psutil does not read."""
    own = set()
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            own.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    for table in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):
            for row in map(str.split, Path(f"/proc/{pid}/net/{table}").read_text().splitlines()[1:]):
                if f"socket:[{row[9]}]" in own:
                    yield row[3], _port(row[1]), _port(row[2])


def _port(address: str) -> int:
    return int(address.rpartition(":")[2], 16)
