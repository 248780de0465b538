"""The exchanges of a stored run, on any channel."""

from collections import Counter

from msgspec import Struct

from scrimmage.exchange.channels import CHANNELS, MODEL, Channel
from scrimmage.exchange.tool_step import tool_step
from scrimmage.exchange.wording import texts_of
from scrimmage.history import Event, History
from scrimmage.history.history import view
from scrimmage.history.lenient import names
from scrimmage.history.payloads.models import ModelRequested

Key = tuple[str, str, int]
"""An exchange's channel by name, its agent and its number."""


class Arrival(Struct):
    channel: Channel
    event: Event
    agent: str
    """Empty for a call whose agent cannot be told."""
    number: int
    targets: list[str]
    outcome: Event | None = None
    """None if the run ended first."""

    @property
    def key(self) -> Key:
        return self.channel.name, self.agent, self.number

    @property
    def action(self) -> str:
        return str(self.event.get(self.channel.action) or "")

    @property
    def text(self) -> str:
        """The start of its most telling one."""
        return str(self.event.get("text") or "")

    @property
    def offers_tools(self) -> bool:
        return bool(self.event.get("tools"))

    @property
    def hung_up(self) -> bool:
        return bool(self.outcome and self.outcome.get("hung_up"))

    @property
    def answered(self) -> bool:
        return bool(self.outcome and self.outcome.type == self.channel.outcomes[0]) and not self.hung_up

    @property
    def identity(self) -> tuple[object, ...]:
        """What it has in common with its retries."""
        return self.channel.name, self.agent, self.action, *self.targets, self.event.get("messages") or self.text

    def texts(self, history: History) -> list[str]:
        """As its exchange had them."""
        if self.channel != MODEL:
            return [self.text] if self.text else []
        request = ModelRequested.of(self.event)
        messages = [(message["role"], message.get("text", "")) for message in history.content_list(request.messages)]
        return texts_of(history.content(request.system) or "", messages)

    def step(self, history: History) -> str:
        """As its exchange had it."""
        stored = history.content_list(self.event.get("messages")) if self.channel == MODEL else []
        return tool_step(
            [(one["role"], [(call["name"], call["args"]) for call in one.get("calls", ())]) for one in stored]
        )


@view
def arrivals(history: History, channel: Channel) -> list[Arrival]:
    """Numbered as the pipeline numbered them."""
    numbers: Counter[str] = Counter()
    by_seq = {}
    for event in history.of(channel.arrival or ""):
        targets = names(event.get(channel.aim)) if channel.aim else []
        went_nowhere = channel.aim and not targets  # As a post that mentions nobody does.
        agent = event.agent or ""
        if (agent or channel.is_outside) and event.source == channel.source and not went_nowhere:
            numbers[agent] += 1
            by_seq[event.seq] = Arrival(channel, event, agent, numbers[agent], targets)
    for event in history.of(*channel.outcomes):
        if event.source == channel.source and event.get("request") in by_seq:
            by_seq[event.get("request")].outcome = event
    return list(by_seq.values())


def held_arrivals(history: History) -> list[Arrival]:
    """Those of all the channels that the scheduler holds."""
    return [arrival for channel in CHANNELS if channel.held for arrival in arrivals(history, channel)]
