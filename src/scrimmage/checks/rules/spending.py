"""Rules about what the models were asked, and what that cost."""

from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import accumulate, compress
from typing import NamedTuple

from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.history import view
from scrimmage.history.models import cost
from scrimmage.history.payloads.models import ModelReplied, ModelRequested
from scrimmage.history.payloads.run import ObservedFailure
from scrimmage.history.verdict import who
from scrimmage.history.views import run_info
from scrimmage.spec import AgentName, Context, Count, Invalid, Limit, Problems, Spec
from scrimmage.text.likeness import instead

_NO_CALLS = Verdict.unknown("the gateway saw no model call")


class Replies(NamedTuple):
    """The same place in each list is about the same reply."""

    events: list[Event]
    payloads: list[ModelReplied]
    tokens: list[int]


class Budget(Spec, frozen=True):
    """The most that the team, or the agents named, may spend in all."""

    tokens: Limit | None = None
    usd: float | None = None
    calls: Limit | None = None
    agent: AgentName = "*"

    def problems(self, context: Context) -> Problems:
        if self.tokens is None and self.usd is None and self.calls is None:
            yield Invalid("this budget sets no limit", "add tokens, usd or calls")
        if (self.usd or 0) < 0:
            yield Invalid("no run can cost less than nothing", "write a sum from 0", ["usd"])

    def covers(self, agent: str | None) -> bool:
        return self.agent == "*" or fnmatchcase(agent or "", self.agent)


@rule
def budget(history: History, limits: Budget) -> Verdict:
    """Tokens, dollars and model calls stay within the limits."""
    if ModelRequested.TYPE not in history.types:
        return _NO_CALLS
    # The gateway sends no live request that would break the budget, and records that failure itself.
    unsent = {seq for failure in ObservedFailure.all(history) if failure.check == "budget" for seq in failure.events}
    requests = history.of(ModelRequested.TYPE)
    if unsent or limits.agent != "*":
        requests = [event for event in requests if limits.covers(event.agent) and event.seq not in unsent]
    declared = run_info(history).agents or {}
    if not (requests or unsent or any(map(limits.covers, declared))):
        nobody = _nobody(history, limits.agent)
        return Verdict.passed(nobody.message) if limits.calls == 0 else nobody
    if over := _overspent(requests, [1] * len(requests), limits.calls, "{:,} calls"):
        return over
    if limits.tokens is None and limits.usd is None:
        return Verdict.passed()
    replies = _replies_to(history, limits.agent)
    over = _overspent(replies.events, replies.tokens, limits.tokens, "{:,} tokens")
    return over or _overpaid(replies, limits.usd) or _counted(history, replies)


@view
def _replies_to(history: History, agent: str) -> Replies:
    events = history.of(ModelReplied.TYPE)
    payloads = ModelReplied.all(history)
    if agent != "*":
        own = [fnmatchcase(event.agent or "", agent) for event in events]
        events = list(compress(events, own))
        payloads = list(compress(payloads, own))
    return Replies(events, payloads, [reply.usage.total for reply in payloads])


def _overpaid(replies: Replies, limit: float | None) -> Verdict | None:
    if limit is None:
        return None
    prices = [cost(reply.model, reply.usage) for reply in replies.payloads]
    if over := _overspent(replies.events, [usd or 0 for usd in prices], limit, "${:,.4g}"):
        return over
    for event, reply, usd in zip(replies.events, replies.payloads, prices, strict=True):
        if usd is None:
            message = f"no price is known for the model {reply.model or None}; limit tokens instead"
            return Verdict.unknown(message, event)
    return None


def _nobody(history: History, agent: str) -> Verdict:
    askers = [who(request) for request in history.of(ModelRequested.TYPE)]
    if agent == "*" or not askers:
        return _NO_CALLS
    return Verdict.unknown(f"the gateway saw no model call by {agent}{instead(agent, askers)}")


def _counted(history: History, replies: Replies) -> Verdict:
    """A provider or a trace may leave the usage out, and then no limit on it can be broken."""
    for event, tokens in zip(replies.events, replies.tokens, strict=True):
        if not tokens and not isinstance(event.get("usage") or {}, dict):
            return Verdict.unknown("a reply's usage is not a map of input_tokens and output_tokens", event)
    scripted = run_info(history).mode in ("script", "improvise", None)
    if scripted or not replies.events or any(replies.tokens):
        return Verdict.passed()
    return Verdict.unknown("no reply says how many tokens it used", replies.events[0])


def _overspent(events: list[Event], amounts: Sequence[float], limit: float | None, unit: str) -> Verdict | None:
    """Each event has spent the amount in the same place."""
    if limit is None:
        return None
    totals = list(accumulate(amounts))
    if not (totals and max(totals) > limit):
        return None
    crossing = next(event for event, total in zip(events, totals, strict=True) if total > limit)
    shares: dict[str, float] = defaultdict(int)
    for event, amount in zip(events, amounts, strict=True):
        shares[who(event)] += amount
    biggest = max(shares, key=shares.__getitem__)
    spent = f"{unit.format(totals[-1])} went, {unit.format(shares[biggest])} on {biggest}"
    verdict = Verdict.failed(f"the budget is {unit.format(limit)}, and {spent}", crossing)
    return verdict.detailed(expected=limit, actual=totals[-1])


@rule
def context_within(history: History, tokens: Count, agent: AgentName = "*") -> Verdict:
    """No single prompt is larger than this many tokens."""
    replies = _replies_to(history, agent)
    if not replies.events:
        return _nobody(history, agent)
    for event, reply in zip(replies.events, replies.payloads, strict=True):
        size = reply.usage.largest_prompt
        if size > tokens:
            message = f"{who(event)} sent a prompt of {size:,} tokens, and the limit is {tokens:,}"
            return Verdict.failed(message, event).detailed(expected=tokens, actual=size)
    return _counted(history, replies)


@rule
def models_only(history: History, models: list[str], agent: AgentName = "*") -> Verdict:
    """Only these models are asked for. A name may hold `*`."""
    first_use: dict[tuple[str | None, str], Event] = {}
    for event, request in ModelRequested.each(history):
        first_use.setdefault((event.agent, request.model), event)
    asked = {model: event for (name, model), event in first_use.items() if fnmatchcase(name or "", agent)}
    for model, event in asked.items():
        if not any(fnmatchcase(model, allowed) for allowed in models):
            message = f"{who(event)} asked for {model or None}, which is not among {', '.join(models)}"
            return Verdict.failed(message, event).detailed(expected=models, actual=model)
    return Verdict.passed() if asked else _nobody(history, agent)
