"""What spans mean together: which agent made which model call, and which tool call."""

from collections import defaultdict
from collections.abc import Iterable

from scrimmage.traces.attributes import text_at
from scrimmage.traces.conventions import implied_agent, kind_of, stated_agent, subject_of, usage_of
from scrimmage.traces.duplicates import count_once
from scrimmage.traces.operation import Operation
from scrimmage.traces.spans import Span
from scrimmage.traces.tool_content import arguments_of

_Children = dict[Operation | None, list[Operation]]


def operations_of(spans: Iterable[Span]) -> list[Operation]:
    """An operation for each span, by start. A model or tool call that several libraries traced counts once."""
    # An exporter that retries sends a span twice.
    unique = {(span.trace, span.id): _operation(span) for span in spans}
    operations = sorted(unique.values(), key=lambda operation: operation.span.start)
    agents = [operation for operation in operations if operation.kind == "agent"]
    children: _Children = defaultdict(list)
    for operation in operations:
        parent = unique.get((operation.span.trace, operation.span.parent or ""))
        children[parent or _adopter(operation, agents)].append(operation)
    outermost_first = _nest(operations, children, _placeholder(operations))
    count_once(outermost_first)
    return operations


def _operation(span: Span) -> Operation:
    kind = kind_of(span)
    return Operation(span, kind, subject_of(span, kind), usage_of(span))


def _adopter(operation: Operation, agents: list[Operation]) -> Operation | None:
    """For a call whose parent was lost, as on the way to another thread: the one agent that was at work then."""
    span = operation.span
    if operation.kind not in ("model", "tool"):
        return None
    around = [agent for agent in agents if agent.span.start <= span.start and span.end <= agent.span.end]
    around = [agent for agent in around if agent.span.trace == span.trace] or around
    return around[0] if len(around) == 1 else None


def _placeholder(operations: list[Operation]) -> str | None:
    """A name that a library stamps on every call, while the agents' own spans state others."""
    agents = {stated_agent(operation.span) for operation in operations if operation.kind == "agent"} - {""}
    stamped = {stated_agent(operation.span) for operation in operations if operation.kind != "agent"} - {""}
    return stamped.pop() if agents and len(stamped) == 1 and not stamped & agents else None


def _nest(operations: list[Operation], children: _Children, placeholder: str | None) -> list[Operation]:
    """Gives each its `outer` and its agent."""
    order: dict[Operation, None] = {}
    # Spans whose parents form a loop hang from no root, so each span is tried as one.
    for root in [*children[None], *operations]:
        pending: list[tuple[Operation, Operation | None]] = [(root, None)]
        while pending:
            operation, outer = pending.pop()
            if operation in order:
                continue
            order[operation] = None
            operation.outer = outer
            inherited = outer.agent if outer else None
            operation.agent = _own_agent(operation, placeholder if inherited else None) or inherited
            if operation.kind not in ("other", "http") or operation.agent != inherited:  # Others are looked through.
                outer = operation
            pending += [(child, outer) for child in reversed(children[operation])]
    return list(order)


def _own_agent(operation: Operation, placeholder: str | None) -> str:
    stated = stated_agent(operation.span)
    name = stated if stated and stated != placeholder else implied_agent(operation.span, operation.kind)
    outer = operation.outer
    if outer and outer.kind == "tool" and name == outer.name:  # Claude's subagents go by the tool that starts them all.
        return text_at(arguments_of(outer.span), "subagent_type") or name
    return name
