"""Whose work reached whom, as far as the history proves it."""

from typing import NamedTuple

from scrimmage.history.flow.links import Link, Stop, stops
from scrimmage.history.flow.places import Place
from scrimmage.history.history import History, view


class Arrival(NamedTuple):
    stop: Stop
    link: Link
    """The weakest on the way."""


def direct_pairs(history: History) -> list[tuple[str, str]]:
    """Each `from` and `to`, an agent or `stdout`, for which `reaches` holds with `directly`, by first arrival."""
    return [(sender.name, str(place)) for sender, place in direct_replies(history) if place.kind in ("agent", "stdout")]


@view
def direct_replies(history: History) -> dict[tuple[Place, Place], set[int]]:
    """For each sender and each place, the replies whose own words got there."""
    found: dict[tuple[Place, Place], set[int]] = {}
    for stop in filter(_receives, stops(history)):
        for link in stop.links:
            sender = stops(history)[link.reply].place
            if _counts(link, directly=True) and sender != stop.place:
                found.setdefault((sender, stop.place), set()).add(link.reply)
    return found


@view
def arrivals(history: History, agent: str, directly: bool, doubtful: bool) -> dict[Place, Arrival]:
    """Where the agent's work got to, and when first. A reply carries on all that was in its request."""
    own = {number for number, stop in enumerate(stops(history)) if stop.place == Place("agent", agent)}
    carriers: dict[int, Link | None] = dict.fromkeys(own)
    found: dict[Place, Arrival] = {}
    for number, stop in enumerate(stops(history)):
        usable = [link for link in stop.links if link.reply in carriers and (doubtful or _counts(link, directly))]
        if not usable:
            continue
        link = usable[0]
        if _counts(link, directly):
            link = carriers[link.reply] or link
        if _receives(stop):
            found.setdefault(stop.place, Arrival(stop, link))
        if not directly:
            carriers.setdefault(number, link)
    return found


def _counts(link: Link, directly: bool) -> bool:
    return not link.doubt or (link.doubt == "repeated" and not directly)


def _receives(stop: Stop) -> bool:
    """A coding agent's side request, as for a title, is not the agent at work."""
    return stop.call is None or stop.call.request.lane != "side"
