"""What spans mean: which agent made which model call, and which tool call."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal
from unicodedata import normalize

from msgspec import Struct

from scrimmage.history.lenient import number
from scrimmage.traces.content import first, parsed
from scrimmage.traces.spans import Span
from scrimmage.wire.model import Usage

Kind = Literal["agent", "model", "tool", "other"]

MCP_SERVER = "scrimmage.mcp.server"
"""Marks the MCP spans of an exported run. The tool call that one was made for has a span of its own."""

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("invoke_agent", "create_agent", "agent"), "agent"),
    **dict.fromkeys(("chat", "generate_content", "text_completion", "call_llm", "llm"), "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
}
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_USAGE = (
    ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"),
    (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    (
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
)


class Operation(Struct, eq=False):
    """A span, with what it is a span of."""

    span: Span
    kind: Kind
    agent: str | None
    name: str
    """The model's or the tool's."""
    usage: Usage | None
    wrappers: list[Span] = []
    """Other libraries' spans around this same model call."""


def operations_of(spans: Iterable[Span]) -> list[Operation]:
    """An operation for each span, by start. A model or tool call that several libraries traced counts once."""
    # An exporter that retries sends a span twice.
    operations = {(span.trace, span.id): _operation(span) for span in spans}
    children: dict[Operation | None, list[Operation]] = defaultdict(list)
    for operation in sorted(operations.values(), key=lambda operation: operation.span.start):
        children[operations.get((operation.span.trace, operation.span.parent or ""))].append(operation)
    inner: dict[Operation, list[Operation]] = defaultdict(list)
    order = []
    # Spans whose parents form a loop hang from no root, so each span is tried as one.
    for root in [*children[None], *operations.values()]:
        pending: list[tuple[Operation, Operation | None]] = [(root, None)]
        while pending:
            operation, outer = pending.pop()
            if operation in inner:
                continue
            inner[operation] = []
            order.append(operation)
            inherited = None
            if outer:
                inherited = outer.agent
                inner[outer].append(operation)
            operation.agent = operation.agent or inherited
            if operation.kind != "other" or operation.agent != inherited:  # Any other span is looked through.
                outer = operation
            pending += [(child, outer) for child in reversed(children[operation])]
    _count_once(order, inner)
    return sorted(order, key=lambda operation: operation.span.start)


def _count_once(outermost_first: list[Operation], inner: dict[Operation, list[Operation]]) -> None:
    for operation in outermost_first:
        same = [each for each in inner[operation] if each.kind == operation.kind]
        if operation.kind == "model" and same:
            for each in same:
                each.name = each.name or operation.name
            if not any(each.usage for each in same):
                same[-1].usage = operation.usage
            same[-1].wrappers = [operation.span, *operation.wrappers[:3]]
            operation.kind = "other"
            operation.usage = None
        elif operation.kind == "tool" and [each.name for each in same] == [operation.name]:
            operation.kind = "other"
    # An agent's span often repeats the sum of its calls. It stands in for them only where they were not traced.
    spent: set[Operation] = set()
    for operation in reversed(outermost_first):
        if any(each in spent for each in inner[operation]):
            spent.add(operation)
        elif operation.usage and operation.kind in ("agent", "model"):
            operation.kind = "model"
            spent.add(operation)


def _operation(span: Span) -> Operation:
    found = span.attributes
    kind = _kind(found)
    agent = first(found, "gen_ai.agent.name", "agent.name") or first(parsed(found.get("metadata")), "lc_agent_name")
    if kind == "agent" and not agent:
        agent = first(found, "graph.node.id", "traceloop.entity.name") or _subject(span.name, ".run")
    if kind == "tool":
        name = first(found, "gen_ai.tool.name", "tool.name") or _subject(span.name, ".tool")
    else:
        name = first(found, *_MODEL)
    return Operation(span, kind, _name(agent) or None, _name(name), _usage(found))


def _kind(attributes: dict[str, Any]) -> Kind:
    if MCP_SERVER in attributes:
        return "other"
    stated = first(attributes, "openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")
    if stated:
        return _KINDS.get(str(stated).lower(), "other")
    return "model" if first(attributes, *_MODEL) else "other"


def _name(raw: object) -> str:
    """One spelling for names that look the same."""
    return normalize("NFC", str(raw or "")).strip()


def _subject(name: str, ending: str) -> str:
    """From a span's name, such as `invoke_agent writer` or `agent_run [writer]`."""
    operation, _, rest = name.partition(" ")
    if operation in _KINDS or operation == "agent_run":
        name = rest.strip("[]")
    return name.removesuffix(ending)


def _usage(found: dict[str, Any]) -> Usage | None:
    counts = [min(max(int(number(first(found, *keys)) or 0), 0), 2**53) for keys in _USAGE]
    given, made, cached, written = counts
    return Usage(given, made, cached, written) if any(counts) else None
