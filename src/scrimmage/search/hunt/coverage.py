"""What a hunt's runs reached, and what they never did."""

from collections import Counter, defaultdict
from typing import Any

from scrimmage.history.stand_ins import stand_ins
from scrimmage.search.endings import ending_of
from scrimmage.search.hunt.decisions import decisions_in
from scrimmage.search.hunt.triage import Suspect
from scrimmage.search.planning.fault_table import FaultTable, Outcome
from scrimmage.search.planning.sweep import Plan
from scrimmage.search.trial import Trial
from scrimmage.text.words import counted

Use = tuple[str, str]
"""An agent, and one of its tools."""


class Coverage:
    def __init__(self) -> None:
        self._agents: dict[str, None] = {}
        self._offered: dict[Use, None] = {}
        self._handoffs: set[Use] = set()
        self._called: set[Use] = set()
        self._withheld: set[Use] = set()
        self._outcomes: Counter[str] = Counter()
        self._orders: set[tuple[str, ...]] = set()
        self._stand_ins: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._table = FaultTable()

    @property
    def headline(self) -> str:
        return f"{counted(len(self._agents), 'agent')}, {len(self._called)} of {counted(len(self._offered), 'tool')}"

    @property
    def tools(self) -> list[str]:
        return [tool for _, tool in self._offered]

    def add(self, plan: Plan, trial: Trial, suspects: list[Suspect]) -> None:
        for agent, said, *_ in decisions_in(trial.history):
            self._agents[agent] = None
            self._offered |= {(agent, tool): None for tool in said.offers}
            self._handoffs |= {(agent, tool) for tool in said.handoffs}
            self._withheld |= {(agent, tool) for tool in said.withheld}
            self._called |= {(agent, tool) for tool in said.calls if tool in said.offers}
        for stand_in in stand_ins(trial.history):
            self._stand_ins[stand_in.channel, stand_in.target].add(stand_in.how)
        if trial.trail.reorderings:
            self._orders.add(tuple(turn.site for turn in trial.trail.observed))
        self._outcomes[ending_of(trial)] += 1
        if plan:
            self._table.add(plan, trial, _under_a_fault(trial, suspects))

    def as_json(self) -> dict[str, Any]:
        return {
            "agents": list(self._agents),
            "tools": self._uses(handoffs=False),
            "handoffs": self._uses(handoffs=True),
            "outcomes": dict(self._outcomes.most_common()),
            "orders": len(self._orders),
            "fault_table": self._table.as_json(),
            "fault_runs": self._table.worst_runs(),
            "stand_ins": [
                {"channel": channel, "target": target, "answers": sorted(answers)}
                for (channel, target), answers in self._stand_ins.items()
            ],
        }

    def _uses(self, handoffs: bool) -> dict[str, list[str]]:
        """Each as AGENT: TOOL."""
        lists: dict[str, list[str]] = {"called": [], "never_called": [], "withheld": []}
        for use in self._offered:
            if (use in self._handoffs) == handoffs:
                unused = "withheld" if use in self._withheld else "never_called"
                lists["called" if use in self._called else unused].append(": ".join(use))
        return lists


def _under_a_fault(trial: Trial, suspects: list[Suspect]) -> Outcome:
    ending = ending_of(trial)
    if ending == "ended_well":
        return "wrong_result" if suspects else "recovered"
    if ending == "stopped" and trial.result.checks.get("steps") == "fail":  # It answered, but not as the step expects.
        return "wrong_result"
    return "failed_loudly" if ending == "exited_with_error" else "hung"
