"""Tokens, money, messages and tools, and the counts that only help with diagnosis."""

import re
from collections import Counter, defaultdict
from typing import Any, TypedDict

from scrimmage.history import Event, History
from scrimmage.history.models import vendor
from scrimmage.history.tool_results import outcome
from scrimmage.metrics.attribution import attributed
from scrimmage.metrics.prices import PriceList, Usage, total_cost
from scrimmage.metrics.values import Amount, Count, Rate, mean, ms, names, number, rate, text

_OVERFLOW = r"(?i)context.(length|window)|prompt is too long|maximum number of tokens"


class Spending(TypedDict):
    calls: Count
    tokens: Count
    cost_usd: Amount | None


class Resources(TypedDict):
    model_calls: Count
    model_failures: Count
    total_tokens: Count
    prompt_tokens: Count
    completion_tokens: Count
    cached_tokens: Count
    total_cost_usd: Amount | None
    by_model: dict[str, Spending]
    tokens_by_agent: dict[str, Count]
    messages_sent: Count
    messages_by_recipient: dict[str, Count]
    tool_calls_total: Count
    tool_calls_success: Count
    tool_calls_failure: Count
    tool_call_success_rate: Rate | None
    tool_call_avg_latency_ms: Amount | None
    tool_calls_by_type: dict[str, Count]
    context_overflow_events: Count
    context_curation_events: Count


class Diagnostics(TypedDict):
    stream_message_counts: dict[str, Count]
    context_quality_scores: list[float]
    memory_checkpoint_count: Count
    workspace_snapshots_created: Count
    refinement_ledger_entries: Count
    history_size_bytes: Count
    event_counts: dict[str, Count]


def resources(history: History, prices: PriceList) -> Resources:
    usages: dict[str, list[Usage]] = defaultdict(list)
    by_agent: dict[str, int] = defaultdict(int)
    for reply in attributed(history).of("model.replied"):
        usage = _usage(reply.data.get("usage"))
        usages[text(reply, "model") or "unknown"].append(usage)
        by_agent[reply.agent or "main"] += usage[0] + usage[1]
    scripted = history.info.get("mode") == "script"
    by_model = {model: _spending(model, used, scripted, prices) for model, used in usages.items()}
    costs = [spending["cost_usd"] for spending in by_model.values()]
    prompt, completion, cached = (sum(usage[kind] for used in usages.values() for usage in used) for kind in range(3))
    messages, calls, failures = history.of("message.sent"), history.of("tool.called"), history.of("model.failed")
    outcomes, latencies = _tool_results(history)
    overflows = sum(re.search(_OVERFLOW, text(failure, "message") or "") is not None for failure in failures)
    return {
        "model_calls": sum(map(len, usages.values())) + len(failures),
        "model_failures": len(failures),
        "total_tokens": prompt + completion,
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "cached_tokens": cached,
        # A sum that left a model out would pass for the whole bill.
        "total_cost_usd": None if None in costs else round(sum(filter(None, costs), 0.0), 9),
        "by_model": by_model,
        "tokens_by_agent": dict(by_agent),
        "messages_sent": len(messages),
        "messages_by_recipient": dict(Counter(name for sent in messages for name in names(sent.data.get("to")))),
        "tool_calls_total": len(calls),
        "tool_calls_success": outcomes["success"],
        "tool_calls_failure": outcomes["failure"],
        "tool_call_success_rate": None if outcomes["unclear"] else rate(outcomes["success"], len(latencies)),
        "tool_call_avg_latency_ms": mean(latencies),
        "tool_calls_by_type": dict(Counter(text(call, "tool") or "unknown" for call in calls)),
        "context_overflow_events": overflows + len(history.of("context.overflowed")),
        "context_curation_events": len(history.of("context.curated")),
    }


def diagnostics(history: History, size: int, limit: int | None) -> Diagnostics:
    counts = {type: len(history.of(type)) for type in history.types}
    scores = (number(event.data.get("score")) for event in history.of("context.scored")[:limit])
    streams = (name for sent in history.of("message.sent") for name in _streams(sent))
    return {
        "stream_message_counts": dict(Counter(streams)),
        "context_quality_scores": [score for score in scores if score is not None],
        "memory_checkpoint_count": counts.get("memory.checkpointed", 0),
        "workspace_snapshots_created": len(history.of("workspace.snapshot", "workspace.snapshotted")),
        "refinement_ledger_entries": counts.get("ledger.appended", 0),
        "history_size_bytes": size,
        "event_counts": counts,
    }


def _streams(sent: Event) -> list[str]:
    return names(sent.data.get("stream") or sent.data.get("to"))


def _usage(usage: Any) -> Usage:
    if not isinstance(usage, dict):
        return 0, 0, 0
    given = _tokens(usage.get("input_tokens"))
    return given, _tokens(usage.get("output_tokens")), min(_tokens(usage.get("cached_tokens")), given)


def _tokens(count: Any) -> int:
    """A team's own log may hold anything here."""
    whole = count if type(count) is int else int(number(count) or 0)
    return whole if 0 < whole < 2**53 else 0


def _spending(model: str, usages: list[Usage], scripted: bool, prices: PriceList) -> Spending:
    # Loading the prices takes longer than a whole scripted run, so a made-up name is not looked up.
    price = None if scripted and vendor(model) is None else total_cost(model, usages, prices)
    return {"calls": len(usages), "tokens": sum(given + made for given, made, _ in usages), "cost_usd": price}


def _tool_results(history: History) -> tuple[Counter[str], list[int]]:
    """How the calls that returned came out, and how long each took."""
    waiting: dict[str | None, list[float]] = {}
    outcomes: Counter[str] = Counter()
    latencies = []
    for event in history.of("tool.called", "tool.returned"):
        key = text(event, "id", "tool")
        if event.type == "tool.called":
            waiting.setdefault(key, []).append(event.t)
        elif starts := waiting.get(key):
            latencies.append(ms(starts.pop(), event.t))
            outcomes[outcome(event)] += 1
    return outcomes, latencies
