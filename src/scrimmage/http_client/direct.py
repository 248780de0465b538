"""A blocking HTTP client that uses no proxy and follows no redirect.

It is the standard library's, since importing httpx costs more than a trivial run and a roster may start 100 agents.
"""

import select
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlsplit

FAILURES = (OSError, HTTPException)
"""What a request raises when the network or the server fails."""

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Origin(NamedTuple):
    host: str
    port: int
    tls: bool

    @classmethod
    def of(cls, url: str) -> "Origin | None":
        """None unless it is an HTTP URL. Raises ValueError if its host or port cannot be read."""
        parts = urlsplit(url)
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
            return None
        return cls(parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme], parts.scheme == "https")


class Client:
    """Keeps one connection open between requests, and opens another when that one is lost."""

    def __init__(self, origin: Origin, timeout: float | None = None) -> None:
        self.origin = origin
        kind = HTTPSConnection if origin.tls else HTTPConnection
        self._connection = kind(origin.host, origin.port, timeout=timeout)

    @classmethod
    def over(cls, connected: socket.socket, origin: Origin) -> "Client":
        """A client that only ever uses this socket. One of its own would be outside the sandbox that this came from."""
        client = cls(origin)
        if origin.tls:
            import ssl

            connected = ssl.create_default_context().wrap_socket(connected, server_hostname=origin.host)
        client._connection.sock = connected
        client._connection.auto_open = False
        return client

    @contextmanager
    def request(
        self, method: str, target: str, body: bytes | None, headers: Mapping[str, str]
    ) -> Iterator[HTTPResponse]:
        """`target` is the path and the query. Raises one of `FAILURES`."""
        if self._connection.auto_open and self._server_hung_up():
            self.close()
        response = None
        try:
            self._connection.request(method, target, body, {name: value.encode() for name, value in headers.items()})
            response = self._connection.getresponse()
            yield response
        finally:
            if response is None:
                self.close()
            elif not response.isclosed():  # What is unread would be taken for the next response.
                response.close()
                self.close()

    def close(self) -> None:
        self._connection.close()

    def __del__(self) -> None:
        """An agent has no `close` for its user to call."""
        if hasattr(self, "_connection"):  # Not if the host was refused.
            self.close()

    def _server_hung_up(self) -> bool:
        """Between requests, the only thing to be read is the connection's end."""
        if self._connection.sock is None:
            return False
        poll = select.poll()
        poll.register(self._connection.sock, select.POLLIN)
        return bool(poll.poll(0))
