"""The faults that might have struck a run, as leads."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.exchange.arrivals import Arrival, Key, held_arrivals
from scrimmage.exchange.channels import HTTP, MCP, MODEL
from scrimmage.exchange.faults.aiming import aimed_at
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.faults.model_replies import Decline, Overflow, Repeat, StreamError, Truncate
from scrimmage.exchange.faults.outside import LostReply, ToolError
from scrimmage.exchange.faults.responses import CutStream, Empty, Http, Malformed
from scrimmage.exchange.faults.tool_calls import BadArgs, UnknownTool
from scrimmage.history import History
from scrimmage.history.payloads.watched import ObservedWrite
from scrimmage.history.views import ModelCall, conversations
from scrimmage.history.writes import is_bookkeeping, outside_writes
from scrimmage.search.hunt.decisions import Decision, choices_for, decisions_in, shape_of
from scrimmage.search.hunt.leads import Lead
from scrimmage.search.places import unnumbered
from scrimmage.search.planning.variants import FOR_GOOD, label
from scrimmage.search.trail import Trail
from scrimmage.web.messages import NO_WAIT

_CLIENT_TRIES = 3
"""The usual clients try so often, and only then does the team hear of an error."""
_STAKES = {None: 0, "after its like": 0.5, "beside others": 1, "after a write": 1.5}
"""How much sooner a fault is tried at such a call."""


class _Candidate(NamedTuple):
    fault: Fault
    cost: float


def _error(status: int, **keys: object) -> Fault:
    return replace(Http("http", status=status, retry_after=NO_WAIT), **keys)


_CANDIDATES = {
    MODEL: [
        _Candidate(_error(500), 1),
        _Candidate(_error(500, times=_CLIENT_TRIES), 1),
        _Candidate(_error(500, lasting=True), 0),
        _Candidate(Truncate("truncate"), 0.5),
        _Candidate(Empty("empty"), 1),
        _Candidate(Repeat("repeat", lasting=True), 2),
        _Candidate(Repeat("repeat", times=FOR_GOOD), 1),
        _Candidate(Overflow("overflow", lasting=True), 1),
        _Candidate(Decline("decline"), 2),
        _Candidate(BadArgs("bad_args"), 2),
        _Candidate(UnknownTool("unknown_tool"), 2),
        _Candidate(CutStream("cut_stream"), 2),
        _Candidate(StreamError("stream_error"), 2),
        _Candidate(Empty("empty", lasting=True), 3),
        _Candidate(_error(429, times=_CLIENT_TRIES), 4),
    ],
    HTTP: [
        _Candidate(LostReply("lost_reply"), 0),
        _Candidate(_error(503, times=FOR_GOOD), 1),
        _Candidate(_error(500), 2),
        _Candidate(Malformed("malformed"), 3),
    ],
    MCP: [_Candidate(ToolError("tool_error", times=FOR_GOOD), 1), _Candidate(Empty("empty"), 3)],
}


def faults_open(history: History, trail: Trail) -> Iterator[Lead]:
    decisions = {decision.said.request: decision for decision in decisions_in(history)}
    replies = choices_for(decisions.values())
    stakes = _stakes(history, trail)
    for arrival in held_arrivals(history):
        decision = decisions.get(arrival.event.seq)
        for fault, cost in _CANDIDATES.get(arrival.channel, ()):
            if arrival.channel == MODEL and not (decision and _can_strike(fault, arrival, decision, history)):
                continue
            aimed = replace(aimed_at(fault, arrival, history), times=fault.times)
            stake = stakes.get(arrival.key) if isinstance(fault, Http | Empty | Truncate) else None
            yield _lead(aimed, arrival, decision, stake)._replace(cost=cost - _STAKES[stake], replies=replies)


def _stakes(history: History, trail: Trail) -> dict[Key, str]:
    """The calls at which a fault might take other work down with it, or have a write made again."""
    stakes: dict[Key, str] = {}
    seen = set()
    for talk in conversations(history):
        role = unnumbered(talk.agent or "")
        if role in seen:
            stakes |= {_key(call): "after its like" for call in talk.calls}
        seen.add(role)
    stakes |= {passage.key: "beside others" for passage in trail.passages if len(passage.turn.waiting) > 1}
    writes = [event.seq for event, write in ObservedWrite.each(history) if not is_bookkeeping(write.path)]
    writes += [call.event.seq for call in outside_writes(history)]
    for talk in conversations(history):
        for before, call in pairwise(talk.calls):
            if any(before.event.seq < write < call.event.seq for write in writes):
                stakes[_key(call)] = "after a write"
    return stakes


def _key(call: ModelCall) -> Key:
    return MODEL.name, call.event.agent or "", call.request.call


def _can_strike(fault: Fault, arrival: Arrival, decision: Decision, history: History) -> bool:
    match fault:
        case Repeat(lasting=True):
            return decision.before is not None
        case Repeat():  # It insists, from one conversation to the next, on an answer that made the team ask again.
            earlier = decision.earlier
            return decision.before is None and earlier is not None and not (earlier.usual or earlier.calls)
        case Overflow():  # A team can shorten only what has grown.
            roles = [message["role"] for message in history.content_list(arrival.event.get("messages"))]
            return "assistant" in roles
        case CutStream() | StreamError():
            return bool(arrival.event.get("stream"))
        case BadArgs() | UnknownTool():
            return arrival.offers_tools and bool(decision.said.calls)
    return True


def _lead(fault: Fault, arrival: Arrival, decision: Decision | None, stake: str | None) -> Lead:
    what = f"{arrival.channel.name} {label(fault)}"
    role = unnumbered(arrival.agent)
    if decision is None:
        shape = situation = f"{arrival.event.get('method')} {arrival.action}"
    elif isinstance(fault, Truncate | BadArgs | UnknownTool | CutStream | StreamError):  # These spoil the reply.
        shape = shape_of(decision.said)
        situation = f"in {shape}"
    else:
        shape = shape_of(decision.before)
        situation = f"after {shape} {decision.before.calls if decision.before and shape == 'tool' else ''}"
        if isinstance(fault, Repeat) and decision.earlier and not decision.before:
            situation += decision.earlier.move
        if isinstance(fault, Overflow):  # The longer a conversation, the more there is to drop.
            situation += f" {min(arrival.number, 3)}"
    traits = (
        (("fault", what), 1.5),
        (("shape", what, shape, stake), 2),
        (("role", what, role), 1),
        (("any", role), 0.2),
    )
    sort = what, shape in ("text", "data")
    return Lead(f"{what} for {role} {situation} {stake}", traits, 0, [], fault, sort)
