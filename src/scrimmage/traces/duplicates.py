"""Counts a call once, however many libraries traced it."""

from collections import defaultdict
from functools import cache
from itertools import product

from scrimmage.traces.content import prompt_of, reply_of
from scrimmage.traces.operation import Operation
from scrimmage.traces.tool_content import arguments_of, call_id_of

_MOST_DUPLICATES = 4
_NEAREST = 64
_LONG_REPLY = 80
_SAME_TIME = 0.9
"""Spans that share this much of their time need nothing else in common. Nor does one that lost its content with one
that it holds."""

Features = dict[str, object]
"""What tells one call from another. A span may leave any of it out."""


def count_once(outermost_first: list[Operation]) -> None:
    """What is only a duplicate becomes of the kind `other`."""
    inner: dict[Operation | None, list[Operation]] = defaultdict(list)
    for operation in outermost_first:
        inner[operation.outer].append(operation)
    for operation in outermost_first:
        _merge_inwards(operation, [each for each in inner[operation] if each.kind == operation.kind])
    _stand_in(outermost_first, inner)
    for kind in ("model", "tool"):
        calls = [operation for operation in outermost_first if operation.kind == kind and not operation.is_a_sum]
        _merge_sideways(sorted(calls, key=lambda operation: operation.span.start))


def _merge_inwards(operation: Operation, same: list[Operation]) -> None:
    """A framework's span lies around the client's, or around several if it tried again."""
    if operation.kind == "model" and same:
        for each in same:
            each.name = each.name or operation.name
        if any(each.usage for each in same):
            operation.usage = None
        _absorb(same[-1], operation)
    elif operation.kind == "tool" and [each.name for each in same] == [operation.name]:
        _absorb(same[0], operation)


def _stand_in(outermost_first: list[Operation], inner: dict[Operation | None, list[Operation]]) -> None:
    """An agent's span often repeats the sum of its calls. It stands in for them only where they were not traced."""
    spent: set[Operation] = set()
    for operation in reversed(outermost_first):
        if any(each in spent for each in inner[operation]):
            spent.add(operation)
        elif operation.usage and operation.kind in ("agent", "model"):
            spent.add(operation)
            calls = [each for each in inner[operation] if each.kind == "model"]
            if calls:  # They are there, but without their counts.
                calls[-1].usage = operation.usage
            else:
                operation.is_a_sum = operation.kind == "agent"
                operation.kind = "model"


def _merge_sideways(by_start: list[Operation]) -> None:
    """A library that does not pass its context on leaves the client's span beside its own, or in another trace."""
    features = cache(_features)
    pairs = []
    for place, one in enumerate(by_start):
        for other in by_start[place + 1 : place + 1 + _NEAREST]:
            if other.span.start > one.span.end:
                break
            shared = _shared_time(one, other)
            holds_it = one.span.is_cut and other.span.end <= one.span.end
            is_at_the_same_time = shared >= _SAME_TIME or holds_it
            may_be_one = shared and _have_other_sources(one, other)
            if may_be_one and _agree(features(one), features(other), is_at_the_same_time):
                pairs.append((shared, one, other))
    for _, one, other in sorted(pairs, key=lambda pair: -pair[0]):
        if "other" not in (one.kind, other.kind) and _have_other_sources(one, other):
            lesser, kept = sorted((one, other), key=_rank)
            _absorb(kept, lesser)


def _absorb(kept: Operation, duplicate: Operation) -> None:
    kept.duplicates = [*kept.duplicates, *duplicate.spans][:_MOST_DUPLICATES]
    kept.name = kept.name or duplicate.name
    kept.usage = kept.usage or duplicate.usage
    duplicate.kind = "other"
    duplicate.usage = None


def _rank(operation: Operation) -> tuple[bool, int]:
    """The one that lies deeper knows its agent better."""
    depth = 0
    outer = operation.outer
    while outer:
        depth += 1
        outer = outer.outer
    return operation.agent is not None, depth


def _shared_time(one: Operation, other: Operation) -> float:
    """As a part of the time from the first start to the last end."""
    starts = one.span.start, other.span.start
    ends = one.span.end, other.span.end
    return max(min(ends) - max(starts), 0) / max(max(ends) - min(starts), 1)


def _have_other_sources(one: Operation, other: Operation) -> bool:
    """A library traces a call once, so two of its spans are two calls, however alike."""
    for span, rival in product(one.spans, other.spans):
        libraries_are_known = span.library and rival.library
        if (span.library == rival.library) if libraries_are_known else (span.name == rival.name):
            return False
    return True


def _agree(one: Features, other: Features, is_at_the_same_time: bool) -> bool:
    known = one.keys() & other.keys()
    if any(one[name] == other[name] for name in known & {"ids", "long reply"}):
        return True  # Whatever else they spell apart, such as a deployment and its model.
    shorter, longer = sorted((str(one.get("model", "")), str(other.get("model", ""))), key=len)
    agree = shorter in longer and all(one[name] == other[name] for name in known - {"model"})
    return agree and (bool(known - {"model", "tool"}) or is_at_the_same_time)


def _features(operation: Operation) -> Features:
    features: Features = {operation.kind: operation.name}
    for span in reversed(operation.spans):
        if operation.kind == "tool":
            args = arguments_of(span)
            told: Features = {"ids": call_id_of(span), f"args as {type(args).__name__}": args}
        else:
            texts = [message.text for message in prompt_of(span)[1] if message.role == "user"]
            told = {"asked": texts and _squeezed(texts[-1])}
            if reply := reply_of(span):
                told["said"] = _squeezed(reply.text)
                told["long reply"] = len(reply.text) >= _LONG_REPLY and told["said"]
                told["called"] = [call.name for call in reply.calls]
                told["ids"] = [call.id for call in reply.calls if call.id]
        features |= {name: value for name, value in told.items() if value}
    if operation.usage:
        features["made"] = operation.usage.output_tokens
    return features


def _squeezed(text: str) -> str:
    return "".join(text.split())[:200]
