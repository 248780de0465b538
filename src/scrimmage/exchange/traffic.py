"""Names each exchange as it arrives, and keeps count of what is under way."""

import asyncio
from collections import defaultdict

from scrimmage.exchange.base import Exchange
from scrimmage.exchange.channels import CHANNELS, MODEL

_MOST_FAILURES = 1000
"""That are remembered, in case they are retried."""


class Traffic:
    """The pipeline writes this, and the scheduler reads it."""

    def __init__(self) -> None:
        self.answering = 0
        """How many exchanges are waiting for their endpoint, as for a real model."""
        self.changes = 0
        self.changed = asyncio.Event()
        self._numbers: dict[tuple[str, str], int] = defaultdict(int)
        self._sites: dict[str, int] = defaultdict(int)
        self._failed: dict[tuple[object, ...], str] = {}
        """The site of each request that did not get its answer."""

    def arrive(self, exchange: Exchange) -> None:
        key = exchange.channel.name, exchange.agent
        exchange.number = self._numbers[key] = self._numbers[key] + 1
        self.name(exchange, strand=exchange.agent)
        self.changes += 1

    def requests(self, agent: str) -> int:
        """How many the agent has sent, on the channels where a fault can make it try again."""
        return sum(self._numbers[channel.name, agent] for channel in CHANNELS if channel.outcomes)

    def name(self, exchange: Exchange, strand: str) -> None:
        """A site reads `ann#2` or `ann:claim_task#1`. A retry is `ann#2+1`, so it shifts no later site."""
        exchange.strand = strand
        if self._failed:
            earlier = self._failed.pop(_identity(exchange), None)
            if earlier:
                exchange.site = _retry_of(earlier)
                return
        name = strand
        if exchange.channel is not MODEL:
            name += f":{exchange.action or exchange.channel.name}"
        self._sites[name] += 1
        exchange.site = f"{name}#{self._sites[name]}"

    def fail(self, exchange: Exchange) -> None:
        """The same request, if it comes again, is a retry of this one."""
        if len(self._failed) < _MOST_FAILURES:
            self._failed[_identity(exchange)] = exchange.site

    def change(self) -> None:
        self.changes += 1
        self.changed.set()


def _identity(exchange: Exchange) -> tuple[object, ...]:
    """What a retry has in common with the first try."""
    return exchange.channel.name, exchange.strand, exchange.action, *exchange.targets, hash(exchange.substance)


def _retry_of(site: str) -> str:
    name, _, place = site.rpartition("#")
    number, _, retries = place.partition("+")
    return f"{name}#{number}+{int(retries or 0) + 1}"
