"""Finds the process at the other end of a connection."""

import os
import socket
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import psutil

from scrimmage.sandbox.proc_files import below

# See sock_diag(7).
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_REQUEST = 1
_HEADER = struct.Struct("=IHH8x")
"""Length, type and flags."""
_QUERY = struct.Struct("=BB2xi36s4xq")
"""Family, protocol, states, the two ends, and cookie."""
_ANY = -1
_ENDS = struct.Struct("!HH16s16s")
_ANSWER = struct.Struct("=4xH78xI")
"""Type and inode."""
_LOOPBACK = socket.inet_aton("127.0.0.1")


class Clients:
    def __init__(
        self, alive: Callable[[], list[psutil.Process]], new_socket: Callable[[int, int, int], socket.socket]
    ) -> None:
        """`alive` lists the run's processes. `new_socket` makes a socket on their network."""
        self._alive = alive
        self._new_socket = new_socket
        self._kernel: socket.socket | None = None
        self._known: set[int] = set()
        """The processes that were found before."""
        self._latest: int | None = None

    def owner(self, port: int, server_port: int | None, likely: psutil.Process | None = None) -> psutil.Process | None:
        """The process that connected from `port` to `server_port`, or to any. Of forks that share it, the oldest.

        `likely` is the answer for the same client's last connection.
        """
        name = self._socket_name(port, server_port) if server_port else None
        if name:
            if likely and name in _open_files(likely.pid):
                return likely
            for pid in self._candidates():
                if name in _open_files(pid):
                    return self._oldest_holder(name, pid)
        return _search(self._alive(), port, server_port)

    def close(self) -> None:
        if self._kernel:
            self._kernel.close()

    def _socket_name(self, port: int, server_port: int) -> str | None:
        """Asks for this one socket. To list them all, the kernel takes milliseconds, and more after many requests."""
        if sys.platform != "linux":
            return None
        ends = _ENDS.pack(port, server_port, _LOOPBACK, _LOOPBACK)
        query = _QUERY.pack(socket.AF_INET, socket.IPPROTO_TCP, _ANY, ends, _ANY)
        header = _HEADER.pack(_HEADER.size + len(query), _SOCK_DIAG_BY_FAMILY, _REQUEST)
        with suppress(OSError, struct.error):
            if self._kernel is None:
                self._kernel = self._new_socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG)
            self._kernel.send(header + query)
            kind, inode = _ANSWER.unpack_from(self._kernel.recv(4096, socket.MSG_DONTWAIT))
            if kind == _SOCK_DIAG_BY_FAMILY:
                return f"socket:[{inode}]"
        return None

    def _candidates(self) -> Iterator[int]:
        """A new agent mostly lives where the last one does, or else in a new process."""
        if self._latest:
            yield self._latest
        others = []
        for pid in below(os.getpid()):
            if pid in self._known:
                others.append(pid)
            else:
                yield pid
        yield from others

    def _oldest_holder(self, name: str, pid: int) -> psutil.Process | None:
        try:
            process = psutil.Process(pid)
            while (parent := process.ppid()) != os.getpid() and name in _open_files(parent):
                process = psutil.Process(parent)
        except psutil.Error:
            return None
        self._known.add(process.pid)
        self._latest = process.pid
        return process


def _search(processes: Iterable[psutil.Process], port: int, server_port: int | None) -> psutil.Process | None:
    """Slow, but it needs neither Linux nor the connection's addresses."""
    sockets: dict[str, set[str]] = {}
    holders = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            if sys.platform == "linux":
                # psutil would parse the whole table again for each process, and only that of our own namespace.
                namespace = os.readlink(f"/proc/{process.pid}/ns/net")
                if namespace not in sockets:
                    sockets[namespace] = _sockets(process.pid, port, server_port)
                holds = not sockets[namespace].isdisjoint(_open_files(process.pid))
            else:
                ends = [(c.laddr.port, c.raddr.port) for c in process.net_connections("tcp") if c.raddr]
                holds = any(local == port and server_port in (None, remote) for local, remote in ends)
            if holds:
                holders.append((process.create_time(), process.pid, process))
    return min(holders)[2] if holders else None


def _sockets(pid: int, port: int, server_port: int | None) -> set[str]:
    local = f":{port:04X}"
    remote = f":{server_port:04X}" if server_port else ""
    found = set()
    for table in ("tcp", "tcp6"):
        with suppress(FileNotFoundError), open(f"/proc/{pid}/net/{table}") as lines:
            rows = (line.split() for line in lines if local in line)
            found |= {f"socket:[{row[9]}]" for row in rows if row[1].endswith(local) and row[2].endswith(remote)}
    return found


def _open_files(pid: int) -> Iterator[str]:
    """The highest descriptor first, which is mostly the newest."""
    with suppress(OSError):
        for descriptor in reversed(os.listdir(f"/proc/{pid}/fd")):
            with suppress(OSError):
                yield os.readlink(f"/proc/{pid}/fd/{descriptor}")
