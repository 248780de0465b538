"""The exchanges of a stored run, as far as a fault could be aimed at them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from scrimmage.exchange.channels import Channel
from scrimmage.history import Event, History
from scrimmage.history.lenient import names


class Arrival(NamedTuple):
    event: Event
    agent: str
    number: int
    targets: list[str]
    offers_tools: bool


def arrivals(history: History, channel: Channel) -> Iterator[Arrival]:
    """Numbered as the pipeline numbered them. The event has a channel's targets under the key that aims at them."""
    numbers: Counter[str] = Counter()
    for event in history.of(channel.arrival or ""):
        targets = names(event.get(channel.aim)) if channel.aim else []
        went_nowhere = channel.aim and not targets  # As a post that mentions nobody does.
        if event.agent and event.source == channel.source and not went_nowhere:
            numbers[event.agent] += 1
            yield Arrival(event, event.agent, numbers[event.agent], targets, bool(event.get("tools")))
