"""Finds the process at the other end of a connection."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

import psutil


def owner(processes: Iterable[psutil.Process], port: int, server_port: int | None) -> psutil.Process | None:
    """The process that connected from `port` to `server_port`, or to any. The oldest wins, as forks share sockets."""
    sockets: dict[str, set[str]] = {}
    holders = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            if sys.platform == "linux":
                # psutil would parse the whole table again for each process, and only that of our own namespace.
                namespace = os.readlink(f"/proc/{process.pid}/ns/net")
                if namespace not in sockets:
                    sockets[namespace] = _sockets(process.pid, port, server_port)
                holds = bool(sockets[namespace] & _open_files(process.pid))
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


def _open_files(pid: int) -> set[str]:
    files = set()
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with suppress(OSError):
            files.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return files
