"""Brings the team's Redis streams into the history."""

import asyncio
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
from scrimmage.sources.redis.connection import Address, Connection, RedisError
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
        self._servers = [
            _Server(source, Entries(source, log, self._dumps), network, variables, timeout) for source in sources
        ]

    @contextmanager
    def following(self) -> Iterator[None]:
        for server in self._servers:
            server.connect(from_now=True)
        stop_watching = self._log.watch(self._on_event)
        polling = self._supervisor.start(self._poll())
        try:
            yield
        finally:
            stop_watching()
            polling.cancel()
            for server in self._servers:
                server.close()
                if not server.reached and self._supervisor.ending == "completed":
                    self._log.fail("streams", f"Redis could never be followed: {reason(server.refusal)}")
            self._dumps.close()

    def read(self) -> None:
        for server in self._servers:
            server.drain()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            for server in self._servers:
                server.connect()
                server.drain()

    def _on_event(self, event: Event) -> None:
        if event.source != "run":
            return
        for server in self._servers:
            if event.type == ServiceReady.TYPE:  # It may be Redis, and the next service may write to it at once.
                server.connect()
            elif event.type == ServiceStopping.TYPE:
                server.drain(thoroughly=True)


class _Server:
    """The Redis that one source names."""

    def __init__(
        self, source: EventSource, entries: Entries, network: Network, variables: Mapping[str, str], timeout: float
    ) -> None:
        self._source = source
        self._entries = entries
        self._network = network
        self._variables = variables
        self._timeout = timeout
        self._follower: Follower | None = None
        self._busy = False
        self.reached = False
        self.refusal: Exception = OSError()

    def connect(self, from_now: bool = False) -> None:
        """The server may not be up yet, and a step may have yet to tell its address."""
        if self._busy or (self._follower and self._follower.connected):
            return
        self._busy = True
        try:
            address = Address.parse(expand(str(self._source.redis), self._variables))

            def new_connection() -> Connection:
                return Connection(self._network.connect(address.host, address.port, self._timeout), address)

            if self._follower is None:
                self._follower = Follower(new_connection, address.database, self._source.streams, self._entries)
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
