"""Between a fault's `call` and the exchanges of a stored run."""

from msgspec.structs import replace

from scrimmage.exchange.arrivals import Arrival, Key, arrivals
from scrimmage.exchange.channels import MCP
from scrimmage.exchange.faults.fault import Fault, is_named
from scrimmage.exchange.wording import has
from scrimmage.history import History
from scrimmage.history.payloads.exchange import FaultInjected


def fitted(fault: Fault, history: History) -> list[Arrival]:
    """The outside calls among which its `call` counts."""
    return [
        arrival
        for arrival in arrivals(history, fault.channel)
        if is_named(arrival.agent, fault.agent)
        and fault.reaches(arrival.targets, arrival.action)
        and has(arrival.texts(history), fault.when)
    ]


def aimed_at(fault: Fault, arrival: Arrival, history: History) -> Fault:
    """The same fault, certain to hit that exchange and no other."""
    channel = arrival.channel
    aimed = fault.aimed_at(arrival.agent or None, arrival.number)
    if channel.aim and (channel.is_outside or channel != fault.usual_channel):
        aimed = replace(aimed, **{channel.aim: arrival.targets[0]})
    if channel == MCP:
        aimed = replace(aimed, tool=arrival.action)
    if channel.is_outside:
        aimed = replace(aimed, call=fitted(aimed, history).index(arrival) + 1)
    return aimed


def key_of_hit(fault: Fault, agent: str | None, hit: FaultInjected) -> Key:
    """Of the exchange at which the fault fired."""
    return fault.channel.name, agent or "", hit.call or 0


def struck_by(fault: Fault, history: History) -> Arrival | None:
    """The exchange that a fault with a `call` hits first."""
    if fault.channel.is_outside:
        numbered = dict(enumerate(fitted(fault, history), 1))
    else:
        numbered = {one.number: one for one in arrivals(history, fault.channel) if one.agent == fault.agent}
    return numbered.get(fault.call or 0)
