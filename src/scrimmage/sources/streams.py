"""Brings the team's Redis streams into the history."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from scrimmage.errors import reason
from scrimmage.history import Event, Log
from scrimmage.history.payloads.stack import ServiceReady, ServiceStopping
from scrimmage.sandbox.clock import Clock
from scrimmage.sandbox.network import Network
from scrimmage.sandbox.supervisor import Supervisor
from scrimmage.scenario.environment import expand
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.redis.address import Address
from scrimmage.sources.redis.connection import Connection, RedisError
from scrimmage.sources.redis.dumps import Dumps
from scrimmage.sources.redis.entries import Entries
from scrimmage.sources.redis.follower import Follower

POLL_SECONDS = 0.01
ANSWER_SECONDS = 20.0


class Streams:
    def __init__(
        self,
        sources: Sequence[EventSource],
        network: Network,
        variables: Mapping[str, str],
        log: Log,
        supervisor: Supervisor,
        clock: Clock,
    ) -> None:
        self._log = log
        self._supervisor = supervisor
        self._dumps = Dumps(log)
        timeout = clock.scaled(ANSWER_SECONDS)
        counts = Counter[str]()
        self._servers = [
            _Server(Entries([source], log, self._dumps, counts), network, variables, timeout) for source in sources
        ]

    @contextmanager
    def following(self) -> Iterator[None]:
        self._connect(from_now=True)
        stop_watching = self._log.watch(self._on_event)
        polling = self._supervisor.start(self._poll())
        try:
            yield
        finally:
            stop_watching()
            polling.cancel()
            for server in self._servers:
                server.close()
                if not server.reached:
                    self._report_unreached(server)
            self._dumps.close()

    def read(self) -> None:
        for server in self._servers:
            server.drain()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._connect()
            self.read()

    def _on_event(self, event: Event) -> None:
        if event.source != "run":
            return
        if event.type == ServiceReady.TYPE:  # It may be Redis, and the next service may write to it at once.
            self._connect()
        elif event.type == ServiceStopping.TYPE:
            for server in self._servers:
                server.drain(thoroughly=True)

    def _connect(self, from_now: bool = False) -> None:
        if all(server.connected for server in self._servers):
            return
        self._join_twins()
        for server in self._servers:
            server.connect(from_now)

    def _join_twins(self) -> None:
        """Sources that turn out to name one database share a connection, so that each entry is heard once."""
        by_place: dict[object, _Server] = {}
        for server in sorted(self._servers, key=lambda server: not server.reached):
            try:
                first = by_place.setdefault(server.address().place, server)
            except ValueError:
                continue
            if first is not server and not server.reached:
                first.entries.sources += server.entries.sources
                self._servers = [other for other in self._servers if other is not server]

    def _report_unreached(self, server: "_Server") -> None:
        message = f"Redis could never be followed: {reason(server.refusal)}"
        if self._supervisor.ending == "completed":
            self._log.fail("streams", message)
        elif self._supervisor.ending in ("failed", "timeout"):  # It may be why a step waited in vain.
            self._log.warn(message)


class _Server:
    """One database of a Redis server."""

    def __init__(self, entries: Entries, network: Network, variables: Mapping[str, str], timeout: float) -> None:
        self.entries = entries
        self._network = network
        self._variables = variables
        self._timeout = timeout
        self._follower: Follower | None = None
        self._busy = False
        self.reached = False
        self.refusal: Exception = OSError()

    @property
    def connected(self) -> bool:
        return self._follower is not None and self._follower.connected

    def address(self) -> Address:
        """Raises ValueError. A step may have yet to tell it."""
        return Address.parse(expand(str(self.entries.sources[0].redis), self._variables))

    def connect(self, from_now: bool = False) -> None:
        """The server may not be up yet."""
        if self._busy or self.connected:
            return
        self._busy = True
        try:
            address = self.address()

            def new_connection() -> Connection:
                return Connection(self._network.connect(address.host, address.port, self._timeout), address)

            if self._follower is None:
                self._follower = Follower(new_connection, address.database, self.entries)
            self._follower.open(from_now)
            self.reached = True
        except (OSError, ValueError) as error:
            if not isinstance(self.refusal, RedisError):  # The server's own words outlast its being stopped.
                self.refusal = error
        finally:
            self._busy = False

    def drain(self, thoroughly: bool = False) -> None:
        if self._follower and not self._busy:  # An event that it logs may make another part ask for a drain.
            self._busy = True
            try:
                self._follower.drain(thoroughly)
            finally:
                self._busy = False

    def close(self) -> None:
        self.drain(thoroughly=True)
        if self._follower:
            self._follower.close()
