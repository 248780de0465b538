"""As much of the Redis protocol as a source and a step need.

It works on a socket that it is given, which a client library cannot, so it also reaches a server inside a sandbox.
"""

import socket
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit


class RedisError(OSError):
    """The server's own refusal."""


class Address(NamedTuple):
    host: str
    port: int
    login: list[str]
    database: str
    tls: bool

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises ValueError."""
        parts = urlsplit(url)
        if "${" in parts.netloc:
            raise ValueError("the Redis URL names a variable that is not set")
        database = parts.path.strip("/") or "0"
        if parts.scheme not in ("redis", "rediss") or not parts.hostname or not database.isdigit():
            raise ValueError("a Redis URL is redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE]")
        login = [unquote(part) for part in (parts.username, parts.password) if part]
        return cls(parts.hostname, parts.port or 6379, login, str(int(database)), parts.scheme == "rediss")


class Connection:
    """Blocking. Text is UTF-8, and other bytes survive a round trip as surrogates."""

    def __init__(self, line: socket.socket, address: Address) -> None:
        if address.tls:
            import ssl

            line = ssl.create_default_context().wrap_socket(line, server_hostname=address.host)
        self._line, self._received = line, bytearray()
        if address.login:
            self.call("AUTH", *address.login)
        if address.database != "0":
            self.call("SELECT", address.database)

    def call(self, *command: str) -> Any:
        [reply] = self.pipeline([command])
        return reply

    def send(self, commands: Sequence[Sequence[str]]) -> None:
        raw = bytearray()
        for command in commands:
            raw += b"*%d\r\n" % len(command)
            for word in (word.encode(errors="surrogateescape") for word in command):
                raw += b"$%d\r\n%s\r\n" % (len(word), word)
        self._line.sendall(raw)

    def pipeline(self, commands: Sequence[Sequence[str]]) -> list[Any]:
        """Raises the first refusal. One inside the reply of an EXEC is left there as a `RedisError`."""
        self.send(commands)
        replies = [self._reply() for _ in commands]
        for reply in replies:
            if isinstance(reply, RedisError):
                raise reply
        return replies

    def next_line(self) -> bytes:
        searched = 0
        while (end := self._received.find(b"\r\n", searched)) < 0:
            searched = max(len(self._received) - 1, 0)
            self._receive()
        return self._cut(end)

    def has_more(self, patience: float = 0) -> bool:
        """Whether something has arrived that is not read yet."""
        if not self._received:
            timeout = self._line.gettimeout()
            self._line.settimeout(patience)
            try:
                self._receive()
            except OSError as error:
                if not isinstance(error, BlockingIOError | TimeoutError) and type(error).__name__ != "SSLWantReadError":
                    raise
            finally:
                self._line.settimeout(timeout)
        return bool(self._received)

    def close(self) -> None:
        self._line.close()

    def _receive(self) -> None:
        if not (chunk := self._line.recv(2**16)):
            raise ConnectionError("the server closed the connection")
        self._received += chunk

    def _cut(self, size: int) -> bytes:
        while len(self._received) < size + 2:
            self._receive()
        raw = bytes(self._received[:size])
        del self._received[: size + 2]
        return raw

    def _reply(self) -> Any:
        line = self.next_line().decode(errors="replace")
        kind, rest = line[:1], line[1:]
        if kind in ("+", "-"):
            return rest if kind == "+" else RedisError(rest)
        if kind not in (":", "$", "*") or not rest.removeprefix("-").isdecimal():
            raise ConnectionError(f"this is not a Redis server: it said {line[:60]!r}")
        if kind == ":" or rest == "-1":
            return int(rest) if kind == ":" else None
        if kind == "$":
            return self._cut(int(rest)).decode(errors="surrogateescape")
        return [self._reply() for _ in range(int(rest))]
