"""What a history says of each agent: its role, the model that it was asking, and that model's family."""

from bisect import bisect_right
from collections import defaultdict
from operator import itemgetter

from scrimmage.history import Event, History
from scrimmage.history.family import Family, family_of
from scrimmage.history.history import view
from scrimmage.history.lenient import convert_one
from scrimmage.history.payloads.models import ModelRequested
from scrimmage.history.payloads.team import AgentJoined, Profile
from scrimmage.history.views import run_info

_NOTHING_KNOWN = Profile()
_seq = itemgetter(0)


@view
def profiles(history: History) -> dict[str | None, Profile]:
    """What the scenario says of each agent, and beyond that, what the agent said when it joined."""
    said: dict[str | None, dict[str, str]] = {}
    for name, declared in (run_info(history).agents or {}).items():
        said[name] = declared
    for event, joined in AgentJoined.each(history):
        said[event.agent] = joined.to_data() | said.get(event.agent, {})
    return {name: convert_one(Profile, fields) for name, fields in said.items()}


class Families:
    def __init__(self, history: History) -> None:
        self._profiles = profiles(history)
        self._switches: dict[str | None, list[tuple[int, str]]] = defaultdict(list)
        """For each agent, the `seq` from which it asked each model."""
        latest: dict[str | None, str] = {}
        for event, request in ModelRequested.each(history):
            if request.model != latest.get(event.agent) and request.model and request.in_main_lane:
                latest[event.agent] = request.model
                self._switches[event.agent].append((event.seq, request.model))

    def model(self, event: Event) -> str | None:
        """The model that the event's agent was really asking then, or else the one that it is said to use."""
        if switches := self._switches.get(event.agent):
            # From 1, since before its first request an agent counts as using that model.
            _, model = switches[bisect_right(switches, event.seq, 1, key=_seq) - 1]
            return model
        return _said_in(event, "model") or self._profile(event).model or None

    def of(self, event: Event) -> Family | None:
        """That of the event's agent, at the time of the event."""
        profile = self._profile(event)
        declared = profile.family or _said_in(event, "family")
        return family_of(declared, self.model(event), profile.backend)

    def name(self, event: Event) -> str | None:
        family = self.of(event)
        return family.name if family else None

    def _profile(self, event: Event) -> Profile:
        return self._profiles.get(event.agent, _NOTHING_KNOWN)


def _said_in(event: Event, field: str) -> str | None:
    """A team's own log may name an agent's model or family in an event of any type."""
    value = event.data.get(field)
    return str(value) if value else None
