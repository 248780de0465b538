"""Says at which moment each claim is to be checked."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec import Struct

from scrimmage.history import Event
from scrimmage.history.payloads.models import ModelRequested, ToolCalled, ToolReturned
from scrimmage.scenario.environment import Command
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.steps import all_steps

STEP_PATIENCE_SECONDS = 2.0
"""How long a tool's result may take when a step waits for the verdict, since the run cannot end without one."""

Moment = TypeVar("Moment")


class _Called(Struct, Generic[Moment]):
    """A claim that a tool call made."""

    claim: Event
    id: str | None
    fallback: Moment | None = None


class Claims(Generic[Moment]):
    """A claim is checked as it is read, unless it is a tool call: that is logged before the team has run any tool.

    The call's result shows that the reply's tools have run. A tool that ends its agent's turn sends no result. For
    that one the moment is the next model request, after which other agents may mend the work, or else the run's end.
    """

    def __init__(
        self, scenario: Scenario, capture: Callable[[], Moment], check: Callable[[Event, Moment], None]
    ) -> None:
        self._scenario = scenario
        self._capture = capture
        self._check = check
        self._due: list[Event] = []
        self._latest_call: str | None = None
        self.called: dict[int, _Called[Moment]] = {}
        """By `seq`, those whose result has not come."""
        steps = all_steps([*scenario.setup, *scenario.steps])
        awaited = [step.wait.event.type for step in steps if step.wait and step.wait.event]
        self._is_awaited = any(type.startswith("verify") for type in awaited)

    def on_event(self, event: Event) -> None:
        if event.type == ToolCalled.TYPE:
            self._latest_call = ToolCalled.of(event).id
        elif event.type == ToolReturned.TYPE:
            call = ToolReturned.of(event).id
            returned = [seq for seq, called in self.called.items() if called.id == call]
            self._due += [self.called.pop(seq).claim for seq in returned]
            self.check_due()
        elif event.type == ModelRequested.TYPE:
            self._capture_fallbacks()
        elif command_for(event, self._scenario):
            self._on_claim(event)

    def check_due(self) -> None:
        """Claims that were read together share one capture."""
        if self._due:
            due = self._due
            self._due = []
            moment = self._capture()
            for claim in due:
                self._check(claim, moment)

    def check_all(self) -> None:
        self.check_due()
        self._give_up_on(*self.called)

    def _on_claim(self, claim: Event) -> None:
        loop = asyncio.get_running_loop()
        if claim.source == "tool":
            self.called[claim.seq] = _Called(claim, self._latest_call)
            if self._is_awaited:
                loop.call_later(STEP_PATIENCE_SECONDS, self._give_up_on, claim.seq)
            return
        self._due.append(claim)
        # More lines may have been read with this one. But a board's reply, or a fault that it sets off, does not wait.
        if claim.source in ("file", "stdout", "stderr") and not self._scenario.faults:
            loop.call_soon(self.check_due)
        else:
            self.check_due()

    def _capture_fallbacks(self) -> None:
        moment = None
        for called in self.called.values():
            if called.fallback is None:
                moment = moment or self._capture()
                called.fallback = moment

    def _give_up_on(self, *seqs: int) -> None:
        for seq in seqs:
            if called := self.called.pop(seq, None):
                self._check(called.claim, called.fallback or self._capture())


def command_for(event: Event, scenario: Scenario) -> Command | None:
    """The `verify` that checks this event, if it is a claim."""
    if event.type == "done.claimed":
        return scenario.verify
    if event.type == "task.submitted" and event.task in scenario.tasks:
        return scenario.tasks[event.task].verify
    return None
