"""Tokens, money, messages and tools, and the counts that only help with diagnosis."""

import re
from collections import Counter, defaultdict
from typing import TypedDict

from scrimmage.history import History
from scrimmage.history.lenient import number
from scrimmage.history.models import vendor
from scrimmage.history.payloads.models import ModelFailed, ModelReplied, TokenUsage
from scrimmage.history.payloads.stack import WorkspaceSnapshot
from scrimmage.history.payloads.team import MessageSent
from scrimmage.history.tool_results import outcome
from scrimmage.history.views import run_info, tool_calls
from scrimmage.metrics.attribution import attributed
from scrimmage.metrics.prices import PriceList, Usage, total_cost
from scrimmage.metrics.values import Amount, Count, Rate, mean, ms, rate

_OVERFLOW = r"(?i)context.(length|window)|prompt is too long|maximum number of tokens"
_MOST_TOKENS = 2**53

# Only a team writes these. docs/metrics.md lists them.
_CONTEXT_OVERFLOWED = "context.overflowed"
_CONTEXT_CURATED = "context.curated"
_CONTEXT_SCORED = "context.scored"
_MEMORY_CHECKPOINTED = "memory.checkpointed"
_TEAMS_OWN_SNAPSHOT = "workspace.snapshotted"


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


def resources(history: History, prices: PriceList) -> Resources:
    usages: dict[str, list[Usage]] = defaultdict(list)
    by_agent: dict[str, int] = defaultdict(int)
    for event, reply in ModelReplied.each(attributed(history)):
        given, made, cached = usage = _plausible(reply.usage)
        usages[reply.model or "unknown"].append(usage)
        by_agent[event.agent or "main"] += given + made
    scripted = run_info(history).mode == "script"
    by_model = {model: _spending(model, used, scripted, prices) for model, used in usages.items()}
    given, made, cached = _total([_total(used) for used in usages.values()])
    failures = ModelFailed.all(history)
    overflows = sum(re.search(_OVERFLOW, failure.message) is not None for failure in failures)
    messages = MessageSent.all(history)
    uses = tool_calls(history)
    outcomes = Counter(outcome(use.result) for use in uses if use.result)
    latencies = [ms(use.event.t, use.returned.t) for use in uses if use.returned]
    return {
        "model_calls": sum(map(len, usages.values())) + len(failures),
        "model_failures": len(failures),
        "total_tokens": given + made,
        "prompt_tokens": given,
        "completion_tokens": made,
        "cached_tokens": cached,
        "total_cost_usd": _bill(by_model),
        "by_model": by_model,
        "tokens_by_agent": dict(by_agent),
        "messages_sent": len(messages),
        "messages_by_recipient": dict(Counter(name for message in messages for name in message.recipients)),
        "tool_calls_total": len(uses),
        "tool_calls_success": outcomes["success"],
        "tool_calls_failure": outcomes["failure"],
        "tool_call_success_rate": None if outcomes["unclear"] else rate(outcomes["success"], len(latencies)),
        "tool_call_avg_latency_ms": mean(latencies),
        "tool_calls_by_type": dict(Counter(use.call.tool or "unknown" for use in uses)),
        "context_overflow_events": overflows + len(history.of(_CONTEXT_OVERFLOWED)),
        "context_curation_events": len(history.of(_CONTEXT_CURATED)),
    }


def diagnostics(history: History, limit: int | None) -> Diagnostics:
    scores = (number(event.get("score")) for event in history.of(_CONTEXT_SCORED)[:limit])
    streams = (name for message in MessageSent.all(history) for name in _streams(message))
    return {
        "stream_message_counts": dict(Counter(streams)),
        "context_quality_scores": [score for score in scores if score is not None],
        "memory_checkpoint_count": len(history.of(_MEMORY_CHECKPOINTED)),
        "workspace_snapshots_created": len(history.of(WorkspaceSnapshot.TYPE, _TEAMS_OWN_SNAPSHOT)),
    }


def _streams(message: MessageSent) -> list[str]:
    return [message.stream] if message.stream else message.recipients


def _plausible(usage: TokenUsage) -> Usage:
    """A team's own log may hold any number here."""
    given = usage.input_tokens
    made = usage.output_tokens
    cached = usage.cached_tokens
    if 0 <= cached <= given < _MOST_TOKENS and 0 <= made < _MOST_TOKENS:
        return given, made, cached
    return _count(given), _count(made), min(_count(cached), _count(given))


def _count(tokens: int) -> int:
    return tokens if 0 < tokens < _MOST_TOKENS else 0


def _total(usages: list[Usage]) -> Usage:
    given, made, cached = map(sum, zip((0, 0, 0), *usages, strict=True))
    return given, made, cached


def _bill(by_model: dict[str, Spending]) -> float | None:
    costs = [spending["cost_usd"] for spending in by_model.values()]
    if None in costs:  # A sum that left a model out would pass for the whole bill.
        return None
    return round(sum(filter(None, costs), 0.0), 9)


def _spending(model: str, usages: list[Usage], scripted: bool, prices: PriceList) -> Spending:
    price = None
    # Loading the prices takes longer than a whole scripted run, so a made-up name is not looked up.
    if not scripted or vendor(model):
        price = total_cost(model, usages, prices)
    return {"calls": len(usages), "tokens": sum(given + made for given, made, _ in usages), "cost_usd": price}
