"""Rules about what the models were asked, and what that cost."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.models import cost, tokens
from scrimmage.history.verdict import who
from scrimmage.spec import AgentName, Context, Count, Invalid, Limit, Problems, Spec
from scrimmage.text.likeness import instead

_NO_CALLS = Verdict.unknown("the gateway saw no model call")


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
    if not history.latest("model.requested"):
        return _NO_CALLS
    # The gateway sends no live request that would break the budget, and records that failure itself.
    stops = [failure for failure in history.of("observed.failure") if failure.data["check"] == "budget"]
    unsent = {seq for stop in stops for seq in stop.data.get("events", ())}
    requests = [e for e in history.of("model.requested") if limits.covers(e.agent) and e.seq not in unsent]
    replies = [event for event in history.of("model.replied") if limits.covers(event.agent)]
    if not (requests or unsent or any(map(limits.covers, history.info.get("agents", ())))):
        nobody = _nobody(history, limits.agent)
        return Verdict.passed(nobody.message) if limits.calls == 0 else nobody
    if limits.calls is not None and (
        over := _overspent([(event, 1) for event in requests], limits.calls, "{:,} calls")
    ):
        return over
    if limits.tokens is not None:
        used = [(event, tokens(event.data.get("usage") or {})) for event in replies]
        if over := _overspent(used, limits.tokens, "{:,} tokens"):
            return over
    if limits.usd is not None:
        priced = [(event, cost(str(event.data.get("model")), event.data.get("usage") or {})) for event in replies]
        if over := _overspent([(event, usd or 0) for event, usd in priced], limits.usd, "${:,.4g}"):
            return over
        if unpriced := next((event for event, usd in priced if usd is None), None):
            message = f"no price is known for the model {unpriced.data.get('model')}; limit tokens instead"
            return Verdict.unknown(message, unpriced)
    return Verdict.passed() if limits.tokens is None and limits.usd is None else _counted(history, replies)


def _nobody(history: History, agent: str) -> Verdict:
    askers = [who(request) for request in history.of("model.requested")]
    if agent == "*" or not askers:
        return _NO_CALLS
    return Verdict.unknown(f"the gateway saw no model call by {agent}{instead(agent, askers)}")


def _counted(history: History, replies: list[Event]) -> Verdict:
    """A provider or a trace may leave the usage out, and then no limit on it can be broken."""
    scripted = history.info.get("mode", "script") == "script"
    if replies and not scripted and not any(tokens(reply.data.get("usage") or {}) for reply in replies):
        return Verdict.unknown("no reply says how many tokens it used", replies[0])
    return Verdict.passed()


def _overspent(amounts: Sequence[tuple[Event, float]], limit: float, unit: str) -> Verdict | None:
    total: float = 0
    crossing = None
    for event, amount in amounts:
        total += amount
        crossing = crossing or (event if total > limit else None)
    if crossing is None:
        return None
    shares: Counter[str] = Counter()
    for event, amount in amounts:
        shares[who(event)] += amount  # type: ignore[assignment]
    [(biggest, share)] = shares.most_common(1)
    message = f"the budget is {unit.format(limit)}, and {unit.format(total)} went, {unit.format(share)} on {biggest}"
    return Verdict.failed(message, crossing).detailed(expected=limit, actual=total)


@rule
def context_within(history: History, tokens: Count, agent: AgentName = "*") -> Verdict:
    """No single prompt is larger than this many tokens."""
    replies = [event for event in history.of("model.replied") if fnmatchcase(event.agent or "", agent)]
    for reply in replies:
        if (size := (reply.data.get("usage") or {}).get("input_tokens", 0)) > tokens:
            message = f"{who(reply)} sent a prompt of {size:,} tokens, and the limit is {tokens:,}"
            return Verdict.failed(message, reply).detailed(expected=tokens, actual=size)
    return _counted(history, replies) if replies else _nobody(history, agent)


@rule
def models_only(history: History, models: list[str], agent: AgentName = "*") -> Verdict:
    """Only these models are asked for. A name may hold `*`."""
    first_use: dict[tuple[str, str], Event] = {}
    for request in history.of("model.requested"):
        first_use.setdefault((request.agent or "", str(request.data.get("model"))), request)
    asked = {model: request for (name, model), request in first_use.items() if fnmatchcase(name, agent)}
    for model, request in asked.items():
        if not any(fnmatchcase(model, allowed) for allowed in models):
            message = f"{who(request)} asked for {model}, which is not among {', '.join(models)}"
            return Verdict.failed(message, request).detailed(expected=models, actual=model)
    return Verdict.passed() if asked else _nobody(history, agent)
