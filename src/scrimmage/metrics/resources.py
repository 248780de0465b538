"""Tokens, money, messages and tools."""

from collections import Counter, defaultdict
from typing import TypedDict, cast

from scrimmage.history import History
from scrimmage.history.models import vendor
from scrimmage.history.payloads.models import ModelFailed, ModelReplied
from scrimmage.history.payloads.team import MessageSent
from scrimmage.history.tool_results import outcomes
from scrimmage.history.views import run_info, tool_calls
from scrimmage.metrics.attribution import attributed
from scrimmage.metrics.prices import PriceList, total_cost
from scrimmage.metrics.values import Amount, Count, Rate, mean, ms, rate
from scrimmage.usage import Charge


class Spending(TypedDict):
    calls: Count
    tokens: Count
    cost_usd: Amount | None


class ModelUse(TypedDict):
    model_calls: Count | None
    model_failures: Count | None
    total_tokens: Count | None
    prompt_tokens: Count | None
    completion_tokens: Count | None
    cached_tokens: Count | None
    total_cost_usd: Amount | None


class Resources(ModelUse):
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
    stream_message_counts: dict[str, Count]


def resources(history: History, prices: PriceList) -> Resources:
    billed: dict[str, list[Charge]] = defaultdict(list)
    calls: dict[str, int] = defaultdict(int)
    by_agent: dict[str, int] = defaultdict(int)
    for event, reply in ModelReplied.each(attributed(history)):
        asked = reply.model or "unknown"
        calls[asked] += 1
        for reported in reply.usage.itemised():
            charge = reported.plausible()
            billed[charge.model or asked].append(charge)
            by_agent[event.agent or "main"] += charge.input_tokens + charge.output_tokens
    scripted = run_info(history).mode in ("script", "improvise")
    by_model = {
        model: _spending(model, calls.get(model, 0), billed[model], scripted, prices)
        for model in dict.fromkeys([*calls, *billed])
    }
    charges = [charge for of_model in billed.values() for charge in of_model]
    given = sum(charge.input_tokens for charge in charges)
    made = sum(charge.output_tokens for charge in charges)
    failures = ModelFailed.all(history)
    messages = MessageSent.all(history)
    uses = tool_calls(history)
    by_seq = outcomes(history)
    ends = Counter(by_seq[use.returned.seq] for use in uses if use.returned)
    latencies = [ms(use.event.t, use.returned.t) for use in uses if use.returned and not use.call.hosted]
    model_use: ModelUse = {
        "model_calls": sum(calls.values()) + len(failures),
        "model_failures": len(failures),
        "total_tokens": given + made,
        "prompt_tokens": given,
        "completion_tokens": made,
        "cached_tokens": sum(charge.cached_tokens for charge in charges),
        "total_cost_usd": _bill(by_model),
    }
    if run_info(history).mode == "direct" and not model_use["model_calls"]:  # The calls went past the gateway.
        model_use = cast(ModelUse, dict.fromkeys(model_use))
    return {
        **model_use,
        "by_model": by_model,
        "tokens_by_agent": dict(by_agent),
        "messages_sent": len(messages),
        "messages_by_recipient": dict(Counter(name for message in messages for name in message.recipients)),
        "tool_calls_total": len(uses),
        "tool_calls_success": ends["success"],
        "tool_calls_failure": ends["failure"],
        "tool_call_success_rate": None if ends["unclear"] else rate(ends["success"], ends.total()),
        "tool_call_avg_latency_ms": mean(latencies),
        "tool_calls_by_type": dict(Counter(use.call.tool or "unknown" for use in uses)),
        "stream_message_counts": dict(Counter(name for message in messages for name in _streams(message))),
    }


def _streams(message: MessageSent) -> list[str]:
    return [message.stream] if message.stream else message.recipients


def _bill(by_model: dict[str, Spending]) -> float | None:
    costs = [spending["cost_usd"] for spending in by_model.values()]
    if None in costs:  # A sum that left a model out would pass for the whole bill.
        return None
    return round(sum(filter(None, costs), 0.0), 9)


def _spending(model: str, calls: int, charges: list[Charge], scripted: bool, prices: PriceList) -> Spending:
    price = None
    # Loading the prices takes longer than a whole scripted run, so a made-up name is not looked up.
    if not scripted or vendor(model):
        price = total_cost(model, charges, prices)
    tokens = sum(charge.input_tokens + charge.output_tokens for charge in charges)
    return {"calls": calls, "tokens": tokens, "cost_usd": price}
