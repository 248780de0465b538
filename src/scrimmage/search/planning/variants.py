"""The faults, each with its settings, that a sweep tries at one call."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.exchange.arrivals import Arrival
from scrimmage.exchange.channels import HTTP, MCP, MODEL
from scrimmage.exchange.faults.aiming import aimed_at
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.model_replies import Decline, Overflow, Truncate
from scrimmage.exchange.faults.outside import ToolError
from scrimmage.exchange.faults.responses import Empty, Http, Malformed
from scrimmage.exchange.faults.tool_calls import BadArgs, UnknownTool
from scrimmage.history import History
from scrimmage.search.scope import Scope
from scrimmage.web.messages import NO_WAIT

FOR_GOOD = 10_000
"""Only a fault on a model's replies can be `lasting`. On another channel it hits so many calls in a row."""

_DEEP: dict[str, list[Fault]] = {
    MODEL.name: [
        Http("http", status=500, lasting=True),
        Empty("empty"),
        Empty("empty", lasting=True),
        Truncate("truncate"),
        Overflow("overflow", lasting=True),
        Decline("decline"),
        Malformed("malformed"),
        BadArgs("bad_args"),
        UnknownTool("unknown_tool"),
    ],
    HTTP.name: [Http("http", status=503, times=FOR_GOOD), Empty("empty"), Malformed("malformed")],
    MCP.name: [ToolError("tool_error", times=FOR_GOOD), Empty("empty")],
}
_SUREST = 2
"""So many at the head of each list reach error handling most often, and are tried first."""


class Variant(NamedTuple):
    fault: Fault
    deep: bool = False
    later: bool = False


def variants(scope: Scope, arrival: Arrival, history: History, waits_matter: bool) -> Iterator[Variant]:
    """Unless `waits_matter`, an error asks the client to retry at once."""
    for variant in [*_asked_for(scope, arrival, history), *_deep(scope, arrival, history)]:
        if variant.fault.needs_tools and not arrival.offers_tools:
            continue
        if isinstance(variant.fault, Http) and not waits_matter:
            variant = variant._replace(fault=replace(variant.fault, retry_after=NO_WAIT))
        yield variant


def is_within(scope: Scope, fault: Fault) -> bool:
    """Whether the sweep could have tried such a fault."""
    if scope.deep and any(label(fault) == label(deep) for deep in _DEEP.get(fault.channel.name, ())):
        return True
    return fault.do in scope.kinds and not _goes_on(fault)


def label(fault: Fault) -> str:
    """Such as `429`, `lasting 500` or `empty`."""
    what = str(fault.error_status) if isinstance(fault, Http) else fault.do
    if _goes_on(fault):
        return f"lasting {what}"
    return f"{fault.times}×{what}" if (fault.times or 1) > 1 else what


def _goes_on(fault: Fault) -> bool:
    return fault.times == FOR_GOOD or (bool(fault.lasting) and fault.do != "repeat")


def _asked_for(scope: Scope, arrival: Arrival, history: History) -> Iterator[Variant]:
    for kind in scope.kinds:
        fault = Fault.variants()[kind]
        if arrival.channel in fault.channels():
            yield from map(Variant, aimed_at(fault(kind), arrival, history).sweep())


def _deep(scope: Scope, arrival: Arrival, history: History) -> Iterator[Variant]:
    if scope.deep:
        for place, fault in enumerate(_DEEP.get(arrival.channel.name, ())):
            aimed = replace(aimed_at(fault, arrival, history), times=fault.times)
            yield Variant(aimed, deep=True, later=place >= _SUREST)
