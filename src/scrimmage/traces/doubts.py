"""Where the counts of a trace cannot be right."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from scrimmage.text.words import counted, listing
from scrimmage.traces.calls import Calls
from scrimmage.traces.operation import Operation
from scrimmage.wire.model import Usage


def doubts(operations: list[Operation], calls: Calls) -> Iterator[str]:
    yield from _cut_spans(calls)
    yield from _untraced_calls(calls)
    yield from _missing_tokens(calls)
    yield from _other_sums(operations)
    yield from _unknown_agents(calls)
    yield from _repeated_calls(calls)


def _cut_spans(calls: Calls) -> Iterator[str]:
    cut = [call for call in calls.models if any(span.is_cut for span in call.operation.spans)]
    if harmed := [call for call in cut if not (call.reply and call.operation.usage and call.messages)]:
        yield (
            f"the spans of {counted(len(harmed), 'model call')} lost content to OpenTelemetry's limit on attributes; "
            "raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT in the traced program"
        )


def _untraced_calls(calls: Calls) -> Iterator[str]:
    operations = [call.operation for call in calls.models]
    if summed := _agents([operation for operation in operations if operation.is_a_sum]):
        yield f"the model calls of {listing(summed)} were not traced one by one, so a whole turn counts as one call"
    askers = {operation.agent for operation in operations}
    users = [use.operation for use in calls.tools if use.operation and use.agent not in askers]
    if silent := _agents([operation for operation in users if operation.agent or not askers]):
        yield f"{listing(silent)} called tools, but no model call was traced there, so calls and tokens are missing"


def _missing_tokens(calls: Calls) -> Iterator[str]:
    answered = [call.operation for call in calls.models if not call.operation.span.error]
    if lacking := [operation for operation in answered if not operation.usage]:
        yield f"the tokens of {len(lacking)} of {counted(len(answered), 'model call')} are not in the trace"


def _other_sums(operations: list[Operation]) -> Iterator[str]:
    """An agent's span may hold the sum of its own calls, or of all below it, or of all its turns so far."""
    own: Counter[Operation] = Counter()
    below: Counter[Operation] = Counter()
    so_far: Counter[str | None] = Counter()
    for operation in operations:
        if operation.kind != "model" or not operation.usage:
            continue
        so_far[operation.agent] += _tokens(operation.usage)
        outer = operation.outer
        while outer:
            below[outer] += _tokens(operation.usage)
            own[outer] += _tokens(operation.usage) if outer.agent == operation.agent else 0
            outer = outer.outer
    for operation in operations:
        stated = _tokens(operation.usage) if operation.kind == "agent" and operation.usage else 0
        if stated > max(below[operation], so_far[operation.agent]) or 0 < stated < own[operation]:
            yield (
                f"the span of {operation.agent} says {counted(stated, 'token')}, "
                f"but its model calls add up to {own[operation]:,}, which is what was counted"
            )


def _unknown_agents(calls: Calls) -> Iterator[str]:
    nameless = [call for call in calls.models if call.operation.agent is None]
    prompts = {call.system[:200] for call in nameless} - {""}
    if nameless and len(nameless) < len(calls.models):
        yield f"no span says which agent made {counted(len(nameless), 'model call')}; they count for main"
    elif len(prompts) > 1:
        yield f"no span names an agent, so calls with {len(prompts)} different system prompts all count for main"


def _repeated_calls(calls: Calls) -> Iterator[str]:
    """A provider gives each tool call a long id of its own. A short one may be a local model's counter."""
    askers = defaultdict(set)
    for use in calls.tools:
        if use.asker and len(use.call.id) >= 16:
            askers[use.call.id].add(use.asker)
    if repeated := [id for id, found in askers.items() if len(found) > 1]:
        yield f"several model calls ask for the tool call {repeated[0]}, so they may be one call that counts twice"


def _agents(operations: list[Operation]) -> list[str]:
    return list(dict.fromkeys(operation.agent or "main" for operation in operations))


def _tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens
