"""What came of each fault, by agent."""

from collections import Counter, defaultdict
from typing import Any, Literal

from scrimmage.checks.loud_failure import answered_with_an_error, exit_code_of
from scrimmage.exchange.wording import steady
from scrimmage.history import Result
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.search.planning.sweep import Plan
from scrimmage.search.planning.variants import label
from scrimmage.search.trial import Trial
from scrimmage.text.table import aligned
from scrimmage.text.terminal import one_line

Outcome = Literal["recovered", "failed_loudly", "wrong_result", "hung"]

_OUTCOMES = {"recovered": "recovered", "failed_loudly": "loud", "wrong_result": "WRONG", "hung": "HUNG"}
"""With the word for each in the table. The worst is last."""
_KEY = "loud: exited with an error. WRONG: exited 0, and a check failed. HUNG: did not end. A cell has the worst."
_ENDLESS = ("timeout", "max_requests", "stalled")
_LONGEST_NAME = 50


class FaultTable:
    def __init__(self) -> None:
        self._cells: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._examples: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        """In each cell, the folder of the first run with each outcome."""
        self._usual_outputs: set[str] = set()
        self._recoveries: list[tuple[str, Result]] = []
        """With what each printed."""

    @property
    def changed_outputs(self) -> list[Result]:
        """The runs that recovered, and printed something else than every run without a fault did."""
        if len(self._usual_outputs) != 1:
            return []
        return [result for output, result in self._recoveries if output not in self._usual_outputs]

    def add(self, plan: Plan, trial: Trial, outcome: Outcome) -> None:
        """A run counts for the agent that its last fault hit, if that fired."""
        if not plan:
            if trial.result.status == "PASS":
                self._usual_outputs.add(steady(trial.history.output()))
            return
        last = len(trial.job.scenario.faults) - 1
        if all(hit.fault != last for hit in FaultInjected.all(trial.history)):
            return
        if outcome == "recovered":
            self._recoveries.append((steady(trial.history.output()), trial.result))
        fault = plan[-1]
        row = fault.agent or "the team"
        if fault.channel.is_outside:
            row += f" → {fault.destination}"
        cell = row, label(fault) if len(plan) == 1 else f"{len(plan)} faults"
        self._cells[cell][outcome] += 1
        self._examples[cell].setdefault(outcome, trial.result.dir)

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {"agent": agent, "fault": fault} | {outcome: counts[outcome] for outcome in _OUTCOMES}
            for (agent, fault), counts in self._cells.items()
        ]

    def worst_runs(self) -> list[str]:
        """For each cell of `as_json`, the folder of a run with its worst outcome."""
        return [
            next(examples[outcome] for outcome in reversed(_OUTCOMES) if outcome in examples)
            for examples in self._examples.values()
        ]


def outcome_of(trial: Trial) -> Outcome:
    result = trial.result
    if any(failure.check in _ENDLESS for failure in result.failures):
        return "hung"
    has_exited = exit_code_of(trial.history) and result.checks.get("exit_code") != "pass"
    if has_exited or answered_with_an_error(trial.history):
        return "failed_loudly"
    return "recovered" if result.status == "PASS" else "wrong_result"


def table_lines(cells: list[dict[str, Any]]) -> list[str]:
    """From `as_json`."""
    if not cells:
        return []
    faults = sorted({cell["fault"] for cell in cells})
    worst = {
        (cell["agent"], cell["fault"]): [word for outcome, word in _OUTCOMES.items() if cell[outcome]][-1]
        for cell in cells
    }
    rows = [
        [one_line(agent, _LONGEST_NAME), *(worst.get((agent, fault), "-") for fault in faults)]
        for agent in sorted({cell["agent"] for cell in cells})
    ]
    lines = aligned([["", *faults], *rows])
    return lines if set(worst.values()) == {"recovered"} else [*lines, _KEY]
