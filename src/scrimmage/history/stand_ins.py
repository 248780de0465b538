"""The view of the answers that nobody had scripted."""

from msgspec import Struct

from scrimmage.history.events import Event
from scrimmage.history.history import History, view
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.improvised import ObservedStandIn


class StandIn(Struct, gc=False):
    event: Event
    """The `http.requested` or `mcp.called`; for what is neither, the `observed.stand_in`."""
    channel: str
    target: str
    """The host or the server."""
    how: str
    """`recorded`, `plausible` or `failure`."""
    is_chore: bool
    """Telemetry, or a download that libraries can do without."""

    @property
    def may_mislead(self) -> bool:
        """Whether the team may have gone wrong only because the real answer would have been another."""
        return self.how != "recorded" and not self.is_chore


@view
def stand_ins(history: History) -> list[StandIn]:
    calls: dict[int | None, Event] = {one.event.seq: one.event for one in outside_calls(history)}
    return [
        StandIn(calls.get(one.request, event), one.channel, one.target, one.how, one.chore)
        for event, one in ObservedStandIn.each(history)
    ]
