"""What spans mean: which agent made which model call, and which tool call."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal
from unicodedata import normalize

from msgspec import Struct

from scrimmage.metrics.values import number
from scrimmage.traces.content import first, parsed
from scrimmage.traces.spans import Span
from scrimmage.wire.model import Usage

Kind = Literal["agent", "model", "tool", "other"]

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
)


class Step(Struct, eq=False):
    span: Span
    kind: Kind
    agent: str | None
    name: str
    """The model's or the tool's."""
    usage: Usage | None
    wrappers: list[Span] = []
    """Other libraries' spans around this same model call."""


def steps_of(spans: Iterable[Span]) -> list[Step]:
    """A step for each span, by start. A model or tool call that several libraries traced counts once."""
    # An exporter that retries sends a span twice.
    steps = {(span.trace, span.id): _step(span) for span in spans}
    children: dict[Step | None, list[Step]] = defaultdict(list)
    for step in sorted(steps.values(), key=lambda step: step.span.start):
        children[steps.get((step.span.trace, step.span.parent or ""))].append(step)
    inner: dict[Step, list[Step]] = defaultdict(list)
    order = []
    # Spans whose parents form a loop hang from no root, so each span is tried as one.
    for root in [*children[None], *steps.values()]:
        pending: list[tuple[Step, Step | None]] = [(root, None)]
        while pending:
            step, outer = pending.pop()
            if step not in inner:
                inner[step] = []
                order.append(step)
                inherited = outer.agent if outer else None
                step.agent = step.agent or inherited
                if outer:
                    inner[outer].append(step)
                meaningful = step.kind != "other" or step.agent != inherited
                pending += [(child, step if meaningful else outer) for child in reversed(children[step])]
    _count_once(order, inner)
    return sorted(order, key=lambda step: step.span.start)


def _count_once(outermost_first: list[Step], inner: dict[Step, list[Step]]) -> None:
    for step in outermost_first:
        same = [each for each in inner[step] if each.kind == step.kind]
        if step.kind == "model" and same:
            for each in same:
                each.name = each.name or step.name
            if not any(each.usage for each in same):
                same[-1].usage = step.usage
            same[-1].wrappers = [step.span, *step.wrappers[:3]]
            step.kind, step.usage = "other", None
        elif step.kind == "tool" and [each.name for each in same] == [step.name]:
            step.kind = "other"
    # An agent's span often repeats the sum of its calls. It stands in for them only where they were not traced.
    spent: set[Step] = set()
    for step in reversed(outermost_first):
        if any(each in spent for each in inner[step]):
            spent.add(step)
        elif step.usage and step.kind in ("agent", "model"):
            step.kind = "model"
            spent.add(step)


def _step(span: Span) -> Step:
    found = span.attributes
    stated = first(found, "openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")
    model = first(found, *_MODEL)
    kind = _KINDS.get(str(stated).lower(), "other") if stated else "model" if model else "other"
    agent = first(found, "gen_ai.agent.name", "agent.name") or first(parsed(found.get("metadata")), "lc_agent_name")
    if kind == "agent" and not agent:
        agent = first(found, "graph.node.id", "traceloop.entity.name") or _subject(span.name, ".run")
    name = first(found, "gen_ai.tool.name", "tool.name") or _subject(span.name, ".tool") if kind == "tool" else model
    return Step(span, kind, _name(agent) or None, _name(name), _usage(found))


def _name(raw: object) -> str:
    """One spelling for names that look the same."""
    return normalize("NFC", str(raw or "")).strip()


def _subject(name: str, ending: str) -> str:
    """From a span's name, such as `invoke_agent writer` or `agent_run [writer]`."""
    operation, _, rest = name.partition(" ")
    named = rest.strip("[]") if operation in _KINDS or operation == "agent_run" else name
    return named.removesuffix(ending)


def _usage(found: dict[str, Any]) -> Usage | None:
    counts = [min(max(int(number(first(found, *keys)) or 0), 0), 2**53) for keys in _USAGE]
    return Usage(*counts) if any(counts) else None
