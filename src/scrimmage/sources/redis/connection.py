"""A redis-py connection on a socket that it is given, so that it also reaches a server inside a sandbox.

redis-py is slow to import, so only a run that uses Redis loads this module.
"""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import redis
from redis.connection import DefaultParser

from scrimmage.sources.redis.address import Address


class RedisError(OSError):
    """The server's own refusal."""


class _Parser(DefaultParser):  # type: ignore[misc, valid-type]
    EXCEPTION_CLASSES: dict[str, Any] = {}
    """With none, every refusal is a ResponseError in the server's own words, its code included."""


class _OnSocket(redis.Connection):
    def __init__(self, connected: socket.socket, address: Address) -> None:
        self._given = connected
        super().__init__(  # type: ignore[no-untyped-call]
            host=address.host,
            port=address.port or 0,
            username=address.username,
            password=address.password,
            db=int(address.database),
            socket_timeout=connected.gettimeout(),
            decode_responses=True,
            encoding_errors="surrogateescape",
            parser_class=_Parser,
            protocol=2,
        )

    def _connect(self) -> socket.socket:
        """Always the same one. A socket of redis-py's own would be outside the sandbox."""
        return self._given


class Connection:
    """Blocking. Text is UTF-8, and other bytes survive a round trip as surrogates. Whatever fails raises OSError."""

    def __init__(self, connected: socket.socket, address: Address) -> None:
        if address.tls is not None:
            connected = address.tls_context().wrap_socket(connected, server_hostname=address.host)
        self._redis = cast(Any, _OnSocket(connected, address))  # redis-py leaves most of it untyped.
        with _as_os_errors():
            self._redis.connect()

    def call(self, *command: str) -> Any:
        [reply] = self.pipeline([command])
        return reply

    def send(self, commands: Sequence[Sequence[str]]) -> None:
        # Encoded here, since redis-py ignores `encoding_errors` for commands wherever hiredis is installed.
        encoded = [[word.encode(errors="surrogateescape") for word in command] for command in commands]
        with _as_os_errors():
            self._redis.send_packed_command(self._redis.pack_commands(encoded))

    def pipeline(self, commands: Sequence[Sequence[str]]) -> list[Any]:
        """Raises the first refusal, and is of no use after it. One inside the reply of an EXEC is left there."""
        self.send(commands)
        with _as_os_errors():
            return [self._redis.read_response() for _ in commands]

    def next_line(self) -> bytes:
        """A reply of one line, such as MONITOR sends, as it came."""
        with _as_os_errors():
            line: bytes = self._redis.read_response(disable_decoding=True)
        return line

    def has_more(self, patience: float = 0) -> bool:
        """Whether something has arrived that is not read yet."""
        with _as_os_errors():
            return bool(self._redis.can_read(patience))

    def close(self) -> None:
        self._redis.disconnect()


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Callers treat a failing server as they treat a failing socket."""
    try:
        yield
    except redis.ResponseError as error:
        raise RedisError(str(error)) from None
    except redis.TimeoutError:
        raise TimeoutError("timed out") from None
    except redis.InvalidResponse as error:
        raise ConnectionError(f"this is not a Redis server: {str(error)[:80]}") from None
    except redis.RedisError as error:
        raise ConnectionError(str(error)) from None
