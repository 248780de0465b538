"""Whether faults that are aimed by number still hit the requests that they are meant for."""

from collections.abc import Iterator, Sequence

from scrimmage.exchange.arrivals import Key
from scrimmage.exchange.asks import alike, is_step, names, says, stored_sentences
from scrimmage.exchange.faults.aiming import key_of_hit
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.regressions import MAY_BE_STALE, STALE, Origin
from scrimmage.exchange.tool_step import AFTER_TOOL
from scrimmage.history import History, RunFolder
from scrimmage.history.payloads.exchange import FaultInjected


def stale_aims(faults: Sequence[Fault], origin: Origin, folder: RunFolder) -> Iterator[str]:
    """Only the first hit is judged, since a mended team may rightly ask for other things after it."""
    worded = any(fault.asks for fault in faults)
    if not worded and origin != "unworded regression":
        return
    history = History.load(folder.path)
    event, hit = next(FaultInjected.each(history), (None, None))
    if event is None or hit is None or hit.fault is None or hit.request is None:
        return
    fault = faults[hit.fault]
    request = key_of_hit(fault, event.agent, hit)
    found = names(history).get(request, "")
    if worded and _has_slipped(fault, request, history):
        yield f'{STALE}: the fault {fault} is meant for "{fault.asks}", and it hit "{found}"'
    elif not worded and fault.call:  # A number alone hits some request whatever has become of the team.
        yield f'{MAY_BE_STALE}: it does not say which request the fault {fault} is meant for, and it hit "{found}"'


def _has_slipped(fault: Fault, request: Key, history: History) -> bool:
    own = {other: said for other, said in stored_sentences(history).items() if other[:2] == request[:2]}
    if fault.asks is None or request not in own:
        return False
    if says(fault.asks, own[request]):  # Every step of a tool loop has the words of its first.
        return AFTER_TOOL not in fault.asks and any(map(is_step, own[request]))
    meant_for_another = any(says(fault.asks, said) for said in own.values())
    return meant_for_another or not alike(fault.asks, own[request])
