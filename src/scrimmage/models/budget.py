"""Refuses a live request that the budget cannot pay for, before it is sent."""

from collections.abc import Sequence

from msgspec.structs import asdict

from scrimmage.checks.rules.spending import Budget
from scrimmage.history.models import cost
from scrimmage.models.call import Call, Unanswerable
from scrimmage.wire.model import Usage


class Purse:
    """A request is charged its estimated input when it leaves, so that requests sent at once cannot all slip under."""

    def __init__(self, budgets: Sequence[Budget]) -> None:
        self._accounts = [(budget, {"calls": 0.0, "tokens": 0.0, "usd": 0.0}) for budget in budgets]

    def reserve(self, call: Call, estimate: Usage) -> None:
        for budget, spent in self._accounts:
            if budget.covers(call.agent):
                for unit, amount in ({"calls": 1} | _amounts(budget, call, estimate)).items():
                    if (limit := getattr(budget, unit)) is not None and spent[unit] + amount > limit:
                        raise Unanswerable(
                            f"{call.agent}'s request {call.number} was not sent: {spent[unit]:,.6g} of the budget of "
                            f"{limit:,} {unit} is spent, and it would take at least {amount:,.6g} more",
                            "budget",
                        )
        self._charge(call, estimate, 1, calls=1)

    def settle(self, call: Call, estimate: Usage, used: Usage) -> None:
        self._charge(call, estimate, -1)
        self._charge(call, used, 1)

    def _charge(self, call: Call, usage: Usage, sign: int, calls: int = 0) -> None:
        for budget, spent in self._accounts:
            if budget.covers(call.agent):
                spent["calls"] += calls
                for unit, amount in _amounts(budget, call, usage).items():
                    spent[unit] += sign * amount


def _amounts(budget: Budget, call: Call, usage: Usage) -> dict[str, float]:
    usd = 0.0 if budget.usd is None else cost(call.prompt.model, asdict(usage))
    if usd is None:
        raise Unanswerable(f"no price is known for the model {call.prompt.model}; limit tokens instead", "budget")
    return {"tokens": usage.input_tokens + usage.output_tokens, "usd": usd}
