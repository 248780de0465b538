"""Brings the team's Redis streams into the history."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scrimmage.history import Event
from scrimmage.run.places import Places
from scrimmage.run.stage import Stage
from scrimmage.scenario.sources import EventSource
from scrimmage.sources.redis.connection import Address, Connection, RedisError
from scrimmage.sources.redis.dumps import Dumps
from scrimmage.sources.redis.entries import Entries
from scrimmage.sources.redis.follower import Follower
from scrimmage.stack.steps.failure import reason

POLL_SECONDS = 0.01
ANSWER_SECONDS = 20.0


class _Source:
    def __init__(self, stage: Stage, source: EventSource, dumps: Dumps) -> None:
        self._stage, self._source, self._entries = stage, source, Entries(source, stage.log, dumps)
        self._follower: Follower | None = None
        self._busy = False
        self.reached = False
        self.refusal: Exception = OSError()

    def connect(self, from_now: bool = False) -> None:
        """The server may not be up yet, and its port not even chosen."""
        if self._busy or (self._follower and self._follower.connected):
            return
        stage, self._busy = self._stage, True
        try:
            address = Address.parse(stage.expand(str(self._source.redis)))

            def line() -> Connection:
                opened = Places.of(stage).connect(address.host, address.port, stage.clock.scaled(ANSWER_SECONDS))
                return Connection(opened, address)

            self._follower = self._follower or Follower(line, address.database, self._source.streams, self._entries)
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

    async def poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self.connect()
            self.drain()


@asynccontextmanager
async def attach(stage: Stage) -> AsyncIterator[None]:
    dumps = Dumps(stage.log)
    sources = [_Source(stage, source, dumps) for source in stage.scenario.events if source.redis]

    def on_event(event: Event) -> None:
        for source in sources if event.source == "run" else ():
            if event.type == "service.ready":  # It may be Redis, and the next service may write to it at once.
                source.connect()
            elif event.type == "service.stopping":
                source.drain(thoroughly=True)

    for source in sources:
        source.connect(from_now=True)
        stage.drains.append(source.drain)
        stage.tree.before_exit.append(source.drain)
    stop_watching = stage.log.watch(on_event)
    polls = [stage.supervisor.start(source.poll()) for source in sources]
    try:
        yield
    finally:
        stop_watching()
        for poll, source in zip(polls, sources, strict=True):
            poll.cancel()
            source.close()
            if not source.reached and stage.supervisor.ending == "completed":
                stage.log.fail("streams", f"Redis could never be followed: {reason(source.refusal)}")
        dumps.close()
