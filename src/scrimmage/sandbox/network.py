"""Connections from Scrimmage to the team's servers, which may be inside a sandbox."""

import asyncio
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class Network:
    def __init__(self, new_socket: Callable[[int], socket.socket], reach: Callable[[Path], Path] = Path) -> None:
        """`new_socket` makes a socket of a family, on the team's network. `reach` finds a path of the team's."""
        self._new_socket = new_socket
        self._reach = reach

    def connect(self, host: str, port: int | None, timeout: float) -> socket.socket:
        """Blocks, and raises OSError. With no port, `host` is the path of a Unix socket."""
        if port is None:
            return self._connect(socket.AF_UNIX, str(self._reach(Path(host))), timeout)
        refusal = OSError(f"{host} has no address")
        for family, _, _, _, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
            try:
                return self._connect(family, address, timeout)
            except OSError as error:
                refusal = error
        raise refusal

    def _connect(self, family: int, address: Any, timeout: float) -> socket.socket:
        with ExitStack() as unless_connected:
            connection = unless_connected.enter_context(self._new_socket(family))
            connection.settimeout(timeout)
            connection.connect(address)
            if family != socket.AF_UNIX:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            unless_connected.pop_all()
            return connection

    async def talk(self, host: str, port: int | None, timeout: float, dialogue: Callable[[socket.socket], T]) -> T:
        """Holds a blocking dialogue in a thread. Cancelling it shuts the connection down, which ends the thread."""
        handles: list[socket.socket] = []

        def converse() -> T:
            # A duplicate, since TLS takes the socket itself away.
            with self.connect(host, port, timeout) as connection, connection.dup() as handle:
                handles.append(handle)
                return dialogue(connection)

        thread = ThreadPoolExecutor(1)  # The loop's own has few, and a dialogue may last as long as the run.
        try:
            return await asyncio.get_running_loop().run_in_executor(thread, converse)
        finally:
            thread.shutdown(wait=False)
            for handle in handles:
                with suppress(OSError):
                    handle.shutdown(socket.SHUT_RDWR)
