"""Counts the conversations that each entry with `times` has answered to its end."""

from collections import Counter

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.scenario.script import ScriptRule


class Times:
    """By the identity of what the scenario wrote, since agents that share an entry share its `times`."""

    def __init__(self) -> None:
        self._answered: Counter[int] = Counter()
        self._on_their_way: dict[ModelExchange, ScriptRule] = {}

    def is_used_up(self, rule: ScriptRule) -> bool:
        # A last step that is on its way counts already, or two conversations at once would both get `times: 1`.
        finishing = [call for call, other in self._on_their_way.items() if other is rule and not call.hung_up]
        return self._answered[id(rule)] + len(finishing) >= (rule.times or 0)

    def count(self, call: ModelExchange, rule: ScriptRule) -> None:
        """The call gets the entry's last step."""

        def on_delivery(whole: bool) -> None:
            del self._on_their_way[call]
            if whole:
                self._answered[id(rule)] += 1

        self._on_their_way[call] = rule
        call.on_delivery = on_delivery
