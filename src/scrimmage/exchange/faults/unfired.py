"""Judges the planned faults that never fired, and says why each did not."""

from difflib import SequenceMatcher
from typing import Any

from scrimmage.exchange.arrivals import Arrival, arrivals
from scrimmage.exchange.faults.aiming import fitted
from scrimmage.exchange.faults.fault import Fault, is_named
from scrimmage.exchange.wording import has
from scrimmage.history import History, Verdict
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.views import refused_requests
from scrimmage.spec import read
from scrimmage.text.json_text import as_json
from scrimmage.text.words import counted, listing

_NO_TOOLS = "no request that it aims at offers a tool"


def judge_unfired(stored: list[dict[str, Any]], history: History) -> Verdict:
    """`stored` are the scenario's faults, as `run.started` has them."""
    fired = {hit.fault for hit in FaultInjected.all(history)}
    remarks = []
    for place, written in enumerate(stored):
        if place in fired or written.get("optional"):
            continue
        fault = read(Fault, written)
        shown = as_json(written).replace('"', "")
        reason = _why_unfired(fault, history)
        if reason is None and fault.chance:
            remarks.append(f"with this seed, {shown} never fired")
            continue
        message = f"the fault {shown} never fired: {reason or fault.found_nothing}"
        # In a regression test, the fix may have done away with the retry that a later fault is aimed at.
        mended = fault.asks is not None and bool(fired)
        if not (mended or reason == _NO_TOOLS):
            return Verdict.failed(message)
        remarks.append(message)
    return Verdict.passed("; ".join(remarks))


def _why_unfired(fault: Fault, history: History) -> str | None:
    """By the first key of its aim that left it nothing to act on. None if each left something."""
    causes = fault.after.find(history) if fault.after else []
    if fault.after and not causes:
        return f"there was no {fault.after}"
    if fault.follows_events:
        return None

    who = fault.agent or "the team"
    noun = fault.channel.noun
    everyones = arrivals(history, fault.channel)
    left = [arrival for arrival in everyones if is_named(arrival.agent, fault.agent)]
    if not left:
        others = listing(sorted({arrival.agent for arrival in everyones}))
        return f"{who} sent no {noun}s; {others} did" if others else f"{who} sent no {noun}s"

    if fault.channel.is_outside:
        return _why_missed(fault, history, left)

    most = max(arrival.number for arrival in left)
    left = [arrival for arrival in left if fault.covers(arrival.number)]
    if not left:
        return f"{who} sent only {counted(most, noun)}"

    if causes:
        left = [arrival for arrival in left if arrival.event.seq >= causes[0].seq]
        if not left:
            return f"{who} sent no such {noun} after the first {causes[0].type}"

    if fault.when:
        nearest = _nearest_text(fault.when, left)
        left = [arrival for arrival in left if has(arrival.texts(history), fault.when)]
        if not left:
            return f'no {noun} that it aims at has that text; the nearest was "{nearest[:80]}"'

    if not any(fault.reaches(arrival.targets, arrival.action) for arrival in left):
        return f"{who} sent no such {noun} to {fault.destination}"
    refused = refused_requests(history)
    if all(arrival.event.seq in refused for arrival in left):
        return "the provider's own refusal came first, at every request that it aims at"
    if fault.names_a_tool and not any(arrival.offers_tools for arrival in left):
        return _NO_TOOLS
    return None


def _why_missed(fault: Fault, history: History, own: list[Arrival]) -> str | None:
    """For a fault on outside calls. `own` are those of its agent."""
    count = len(fitted(fault, history))
    if not count:
        wanted = " ".join(filter(None, [fault.destination, fault.tool, fault.when]))
        return f'no call fits it; the nearest was "{_nearest_text(wanted, own)[:80]}"'
    if count < (fault.call or 1):
        return f"it fits only {counted(count, 'call')}"
    return None


def _nearest_text(wanted: str, among: list[Arrival]) -> str:
    texts = [arrival.text for arrival in among]
    return max(texts, key=lambda text: SequenceMatcher(None, wanted, text).ratio())
