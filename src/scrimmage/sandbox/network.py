"""Connections from Scrimmage to the team's servers, which may be inside a sandbox."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TypeVar

T = TypeVar("T")


class Network:
    def __init__(self, new_socket: Callable[[int], socket.socket]) -> None:
        """`new_socket` makes a socket of a family, on the team's network."""
        self._new_socket = new_socket

    def connect(self, host: str, port: int, timeout: float) -> socket.socket:
        """Blocks, and raises OSError."""
        refusal = OSError(f"{host} has no address")
        for family, _, _, _, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
            try:
                with ExitStack() as unless_connected:
                    connection = unless_connected.enter_context(self._new_socket(family))
                    connection.settimeout(timeout)
                    connection.connect(address)
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    unless_connected.pop_all()
                    return connection
            except OSError as error:
                refusal = error
        raise refusal

    async def talk(self, host: str, port: int, timeout: float, dialogue: Callable[[socket.socket], T]) -> T:
        """Holds a blocking dialogue in a thread. Cancelling it shuts the connection down, which ends the thread."""
        handles: list[socket.socket] = []

        def converse() -> T:
            # A duplicate, since TLS takes the socket itself away.
            with self.connect(host, port, timeout) as connection, connection.dup() as handle:
                handles.append(handle)
                return dialogue(connection)

        try:
            return await asyncio.to_thread(converse)
        finally:
            for handle in handles:
                with suppress(OSError):
                    handle.shutdown(socket.SHUT_RDWR)
