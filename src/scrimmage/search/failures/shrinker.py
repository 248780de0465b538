"""Runs a failure again with less and less of what set it apart."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.exchange.choices import REPLY, Choice
from scrimmage.exchange.faults.aiming import key_of_hit
from scrimmage.exchange.scheduler.order import Guide, Search
from scrimmage.history import History
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.search.failures.bisection import Bisection, Overtaking, Sites
from scrimmage.search.failures.shrinking import simpler
from scrimmage.search.retrace import faults_as_fired
from scrimmage.search.trail import Passage, Trail
from scrimmage.search.trial import FAULT, Trial, as_choices
from scrimmage.search.trials import Trials


class Budget(NamedTuple):
    runs: int
    seconds: float = 300
    """No further run is started after this long, since a failure may cost a whole timeout each time."""


class _OutOfBudget(Exception):
    pass


class Shrinker:
    """`best`, `cause` and `overtakings` are kept up to date, so that an interruption loses nothing."""

    def __init__(self, failed: Trial, trials: Trials, fails: Callable[[Trial], bool], budget: Budget) -> None:
        """`fails` says whether a run has the same failure. The runs are judged by the failed one's rules."""
        self._failed = failed
        self._trials = trials
        self._fails = fails
        self._budget = budget.runs
        self._deadline = time.monotonic() + budget.seconds
        self._tried: dict[object, tuple[Trial, bool]] = {}
        self.best = failed
        self.cause = failed.cause
        """The faults, stalls and replies that it needs."""
        self._overtakings: list[Overtaking] | None = None
        self.runs = 0
        self.minimal = False
        """Whether it ran out of ideas, and not of its budget."""

    @property
    def overtakings(self) -> list[tuple[Passage, Passage]] | None:
        """In `best`, each reply that must overtake another, with that other. None while they are not known."""
        if self._overtakings is None:
            return None
        passages = self.best.trail.named_by(self.best.guide)
        pairs = [(passages.get(fast), passages.get(slow)) for fast, slow in self._overtakings]
        met = [(fast, slow) for fast, slow in pairs if fast and slow and fast.seq < slow.seq]
        return met if len(met) == len(pairs) else None

    def run(self, first: Trial | None, passed: Sequence[Trail]) -> None:
        """`first` is a run in order of arrival, and `passed` are the orders of some that passed."""
        if first:
            self._tried[_key(first.cause, None)] = first, first is self._failed or self._fails(first)
        with suppress(_OutOfBudget):
            self._drop_choices()
            self._tame_replies()
            self._find_overtakings(passed)
            self.minimal = True

    def _drop_choices(self) -> None:
        own_faults = as_choices(faults_as_fired(self._trials.own_faults, self._failed.history))
        kept: list[Choice] = []
        while smaller := self._smaller(kept):
            cause, trial = smaller
            if own_faults and not cause:
                # The test may expect what only its own faults bring about, and then fails for the lack of them.
                kept = own_faults
            else:
                self.cause = _as_made(cause, trial)
                self.best = trial

    def _tame_replies(self) -> None:
        for site in [choice.site for choice in self.cause if choice.kind == REPLY]:
            for move in _plainer(site, self.best.history):
                cause = [replace(choice, value=move) if choice.site == site else choice for choice in self.cause]
                trial, fails = self._try(cause, self._same_orders()[0])
                if fails:
                    self.cause = _as_made(cause, trial)
                    self.best = trial

    def _smaller(self, kept: list[Choice]) -> tuple[list[Choice], Trial] | None:
        guides = self._same_orders()
        for cause in simpler(self.cause, kept):
            for guide in guides:
                trial, fails = self._try(cause, guide)
                if fails:
                    return cause, trial
        return None

    def _same_orders(self) -> list[Guide | None]:
        """A fault may matter only since it made an answer late. So that is tried both early and late without it."""
        best = self.best
        if not best.trail.reorderings:
            return [None]
        faults = best.job.scenario.faults
        struck = {
            key_of_hit(faults[hit.fault], event.agent, hit)
            for event, hit in FaultInjected.each(best.history)
            if hit.fault is not None
        }
        guide = best.trail.guide()
        return [guide, replace(guide, sites=best.trail.postponing(struck))]

    def _find_overtakings(self, passed: Sequence[Trail]) -> None:
        if not self.best.trail.reorderings:
            self._overtakings = []
            return
        in_order, fails = self._try(self.cause, None)
        if fails:
            self.best = in_order
            self._overtakings = []
            return
        trail = self.best.trail
        guide = trail.guide()
        usual, failing = trail.beside(in_order.trail)

        def fails_in(order: Sites) -> bool:
            trial, fails = self._try(self.cause, replace(guide, sites=list(order), follow=len(order)))
            if fails:
                self.best = trial
            return fails

        bisection = Bisection(fails_in, guide.weights, [tuple(other.named_by(guide)) for other in passed])
        if bisection.run(usual, failing):
            self._overtakings = bisection.found

    def _try(self, cause: list[Choice], guide: Guide | None) -> tuple[Trial, bool]:
        """With no guide, in order of arrival."""
        key = _key(cause, guide)
        if key not in self._tried:
            if self.runs >= self._budget or time.monotonic() > self._deadline:
                raise _OutOfBudget
            self.runs += 1
            self._trials.tell(f"shrinking, run {self.runs}")
            failed = self._failed
            faults = [choice.value for choice in cause if choice.kind == FAULT]
            search = Search(max_hold=failed.max_hold, guide=guide or Guide(), choices=cause, spins=failed.trail.spins)
            job = self._trials.job(self._trials.numbered("shrink"), faults, search, failed.job.seed)
            trial = self._trials.run(replace(job, scenario=replace(job.scenario, rules=failed.job.scenario.rules)))
            self._tried[key] = trial, self._fails(trial)
        return self._tried[key]


def _plainer(site: str, history: History) -> list[str]:
    """The move that the one at this site is a variant of, as `calls search, with text` is of `calls search`."""
    said = next((said for said in ObservedImprovisation.all(history) if said.site == site), None)
    if said is None or said.usual:
        return []
    stems = [move for move, boldness in said.moves.items() if boldness == 1 and said.move != move]
    return [move for move in stems if said.move.startswith((f"{move} ", f"{move},"))][:1]


def _as_made(cause: list[Choice], trial: Trial) -> list[Choice]:
    """With one reply dropped, others move up or are never asked for."""
    return [choice for choice in cause if choice.kind != REPLY] + trial.replies


def _key(cause: list[Choice], guide: Guide | None) -> object:
    return tuple((choice.kind, choice.site, str(choice.value)) for choice in cause), guide and tuple(guide.sites)
