"""One HTTP connection that is kept open. The standard library's client starts far sooner than any other."""

import json
import select
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from scrimmage.agent.records import AgentError

BROKEN = (OSError, HTTPException)
"""What a network that fails raises."""


class Link:
    def __init__(self, url: str, token: str | None, timeout: float | None) -> None:
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError("it must start with http:// or https://")
            kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
            self._connection = kind(parts.hostname, parts.port or kind.default_port, timeout=timeout)
        except (ValueError, HTTPException) as error:
            raise AgentError(f"{url!r} is not a usable URL: {error}") from None
        self.host = f"{self._connection.host}:{self._connection.port}"
        self._path, self._query = parts.path.rstrip("/"), f"?{parts.query}" if parts.query else ""
        self._headers = {"content-type": "application/json"}
        if token := (token or "").strip():
            if not (token.isascii() and token.isprintable()):
                raise AgentError("the key holds characters that cannot be sent in a header")
            self._headers["authorization"] = f"Bearer {token}"

    @contextmanager
    def request(self, path: str, body: Any = None) -> Iterator[HTTPResponse]:
        """POSTs `body` as JSON, or GETs without one."""
        connection, response = self._connection, None
        if connection.sock and _is_readable(connection.sock.fileno()):  # The server hung up while it lay idle.
            connection.close()
        try:
            method, raw = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            connection.request(method, self._path + path + self._query, raw, self._headers)
            response = connection.getresponse()
            yield response
        finally:
            if response is None or not response.isclosed():  # What is unread would be taken for the next response.
                connection.close()

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self._connection.close()


def _is_readable(descriptor: int) -> bool:
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return bool(poll.poll(0))
