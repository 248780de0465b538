"""Refuses a live request that the budget cannot pay for, before it is sent."""

from collections.abc import Sequence

from scrimmage.checks.rules.spending import Budget
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.history.models import cost
from scrimmage.models.source import Unanswerable
from scrimmage.wire.model import Usage


class Spending:
    """A request is charged its estimated input when it leaves, so that requests sent at once cannot all slip under."""

    def __init__(self, budgets: Sequence[Budget]) -> None:
        self._accounts = [_Account(budget) for budget in budgets]

    def reserve(self, call: ModelExchange, estimate: Usage) -> None:
        accounts = self._accounts_of(call)
        for account in accounts:
            account.check(call, estimate)
        for account in accounts:
            account.spent["calls"] += 1
            account.charge(call, estimate)

    def settle(self, call: ModelExchange, estimate: Usage, used: Usage) -> None:
        for account in self._accounts_of(call):
            account.charge(call, estimate, sign=-1)
            account.charge(call, used)

    def _accounts_of(self, call: ModelExchange) -> list["_Account"]:
        return [account for account in self._accounts if account.budget.covers(call.agent)]


class _Account:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.spent = {"calls": 0.0, "tokens": 0.0, "usd": 0.0}

    def check(self, call: ModelExchange, estimate: Usage) -> None:
        amounts = {"calls": 1} | self._amounts(call, estimate)
        for unit, amount in amounts.items():
            limit = getattr(self.budget, unit)
            if limit is not None and self.spent[unit] + amount > limit:
                raise Unanswerable(
                    f"{call.agent}'s request {call.number} was not sent: {self.spent[unit]:,.6g} of the budget of "
                    f"{limit:,} {unit} is spent, and it would take at least {amount:,.6g} more",
                    "budget",
                )

    def charge(self, call: ModelExchange, usage: Usage, sign: int = 1) -> None:
        for unit, amount in self._amounts(call, usage).items():
            self.spent[unit] += sign * amount

    def _amounts(self, call: ModelExchange, usage: Usage) -> dict[str, float]:
        usd = 0.0 if self.budget.usd is None else cost(call.prompt.model, usage)
        if usd is None:
            raise Unanswerable(f"no price is known for the model {call.prompt.model}; limit tokens instead", "budget")
        return {"tokens": usage.total, "usd": usd}
