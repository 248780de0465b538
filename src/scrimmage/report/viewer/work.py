"""Whose work reached whom in a run, and what a fault kept from arriving."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.hunt.baseline import baseline_of
from scrimmage.checks.hunt.comparison import Comparison, Loss
from scrimmage.checks.hunt.findings import faults
from scrimmage.history import History, Result, RunFolder
from scrimmage.history.flow.reach import arrivals, direct_pairs
from scrimmage.history.views import model_calls

_MOST_CALLS = 500
_MOST_BYTES = 1_000_000
"""Of prompts and replies. To follow every word of more would hold up the page for too long."""


class Way(Struct, frozen=True):
    sender: str
    receiver: str
    """An agent, or such as `stdout`."""
    event: int | None = None
    """The first request that had the work."""
    run: str | None = None
    """Only where the ways of several runs are put together."""


class Work(Struct, frozen=True):
    arrived: list[Way]
    lost: list[Way] = []


def work(history: History, result: Result) -> Work | None:
    """None if the run is too long to tell."""
    content = RunFolder(result.dir).content
    if len(model_calls(history)) > _MOST_CALLS or (content.exists() and content.stat().st_size > _MOST_BYTES):
        return None
    lost = [Way(loss.agent, str(place)) for loss in _losses(history, result) for place in loss.places]
    return Work(list(_arrived(history)), list(dict.fromkeys(lost)))


def together(runs: Iterable[tuple[str, Work | None]]) -> Work:
    """Each way that any of these runs has, with the id of the first that has it."""
    ways: dict[tuple[str, str], Way] = {}
    for id, own in runs:
        for way in own.arrived if own else ():
            ways.setdefault((way.sender, way.receiver), replace(way, run=id))
    return Work(list(ways.values()))


def _arrived(history: History) -> Iterator[Way]:
    for sender, receiver in direct_pairs(history):
        stops = {str(place): arrival.stop for place, arrival in arrivals(history, sender, True, False).items()}
        call = stops[receiver].call
        yield Way(sender, receiver, call.event.seq if call else None)


def _losses(history: History, result: Result) -> list[Loss]:
    """Those that `no_silent_loss` failed for."""
    if result.checks.get("no_silent_loss") != "fail" or not faults(history):
        return []
    comparison = Comparison(history, baseline_of(history))
    return list(comparison.losses_of_others()) or list(comparison.losses_of_the_faulted())
