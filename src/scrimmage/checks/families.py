"""Which model family each agent belongs to."""

from bisect import bisect_left
from collections import defaultdict
from operator import attrgetter

from scrimmage.history import Event, History
from scrimmage.history.models import vendor

_seq = attrgetter("seq")


class Families:
    def __init__(self, history: History) -> None:
        self._profiles = {name: dict(profile) for name, profile in history.info.get("agents", {}).items()}
        for joined in history.of("agent.joined"):
            self._profiles[joined.agent] = joined.data | self._profiles.get(joined.agent, {})
        self._requests: dict[str | None, list[Event]] = defaultdict(list)
        for request in history.of("model.requested"):
            if request.data.get("lane", "main") == "main" and request.data.get("model"):
                self._requests[request.agent].append(request)

    def profile(self, agent: str | None, key: str) -> str | None:
        """What the scenario, or the agent's joining, says of it."""
        value = self._profiles.get(agent, {}).get(key)
        return str(value) if value else None

    def declared(self, event: Event) -> str | None:
        family = self.profile(event.agent, "family") or event.data.get("family")
        return str(family).casefold() if family else None

    def model(self, event: Event) -> str | None:
        """The model that the event's agent was really asking then, or else the one that it is said to use."""
        if requests := self._requests.get(event.agent):
            asked = bisect_left(requests, event.seq + 1, key=_seq)
            return str(requests[max(asked - 1, 0)].data["model"])
        return str(event.data["model"]) if event.data.get("model") else self.profile(event.agent, "model")

    def of(self, event: Event) -> str | None:
        return self.declared(event) or vendor(self.model(event) or "")
