"""From a failed run to a finding: shrinks it, tells its story, and checks that its regression test fails too."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.exchange.arrivals import Key
from scrimmage.exchange.asks import alike, names, stored_sentences
from scrimmage.exchange.faults.fault import Fault
from scrimmage.exchange.scheduler.order import STALL, Order
from scrimmage.history import Failure, Result
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.scenario.model import Scenario
from scrimmage.search.failures.counterparts import counterparts
from scrimmage.search.failures.excuses import Excuses
from scrimmage.search.failures.shrinker import Budget, Shrinker
from scrimmage.search.failures.story import story
from scrimmage.search.failures.symptoms import Symptom
from scrimmage.search.retrace import worded
from scrimmage.search.trail import Trail
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials


class Finding(Struct, frozen=True):
    run: int
    """The number of the first run that failed so. It is 0 for a stored failure."""
    stored: Path | None
    """The regression test that it was known from."""
    others: list[str]
    """See `Investigation.others`."""
    failure: Failure
    story: list[str]
    story_events: list[list[int]]
    """For each line before the ending, the events that it tells of, in the run of `result`."""
    scenario: Scenario
    """The test with the shrunk faults and order in it."""
    result: Result
    """Of the run that shows it best."""
    shrunk: int
    """In so many runs."""
    minimal: bool
    reproduced: bool | None
    """Whether that scenario failed in the same way. None until it has been run."""


class Investigation:
    """`finding` can be read at any time, so that an interruption of `run` loses nothing."""

    def __init__(
        self, failed: Trial, symptom: Symptom, trials: Trials, budget: Budget, run: int, stored: Path | None = None
    ) -> None:
        self._symptom = symptom
        self._trials = trials
        self._number = run
        self._stored = stored
        self._excuses = Excuses(trials)
        self._shrinker = Shrinker(failed, trials, self._fails, budget)
        self._pinned: Scenario | None = None
        self._confirmed: Trial | None = None
        self._overlap = False
        self._warm: bool | None = None
        """Whether the regression test is tried from a warm start."""
        self.reproduced: bool | None = None
        self.others: list[str] = []
        """For each further run that failed so, the faults that were added to it."""

    @property
    def shown(self) -> Trial:
        return self._confirmed or self._shrinker.best

    @property
    def _told(self) -> Trial:
        """The run whose message ends the story."""
        return self.shown

    @property
    def needs_a_fault(self) -> bool:
        return bool(self._shrinker.best.faults)

    @property
    def finding(self) -> Finding:
        shrinker = self._shrinker
        best = shrinker.best
        failure = self._symptom.shown_by(self._told)
        assert failure
        faults = best.job.scenario.faults
        ending = f"{failure.check} failed: {failure.message}"
        lines = story(best.history, best.trail, faults, ending, shrinker.overtakings, self._stalled(), self._overlap)
        shown = counterparts(best.history, self.shown.history)
        return Finding(
            run=self._number,
            stored=self._stored,
            others=self.others,
            failure=failure,
            story=[line.text for line in lines],
            story_events=[[shown[seq] for seq in line.events if seq in shown] for line in lines[:-1]],
            scenario=self._pinned or self._regression(names(best.history)),
            result=self.shown.result,
            shrunk=shrinker.runs,
            minimal=shrinker.minimal,
            reproduced=self.reproduced,
        )

    def run(self, first: Trial | None, passed: Sequence[Trail]) -> None:
        """See `Shrinker.run`."""
        self._shrinker.run(first, passed)
        self._trials.tell("running the shrunk failure again")
        self._confirmed = self._confirm()
        self.reproduced = self._confirmed is not None
        self._overlap = self.reproduced and self._needs_overlap()

    def _fails(self, trial: Trial) -> bool:
        return bool(self._symptom.shown_by(trial)) and not self._excuses.without_time_outs(trial)[0]

    def _base(self) -> Scenario:
        """What the regression test adds its faults and its order to."""
        return self._trials.pattern.scenario

    def _faults(self) -> list[Fault]:
        return self._shrinker.best.faults

    def _confirm(self) -> Trial | None:
        """Pins only the agents of the story if that is enough, so that the others are free to change."""
        best = self._shrinker.best
        cast = self._cast()
        everyone = {passage.agent for passage in best.trail.passages}
        if cast and not everyone <= cast and self._needs_order():
            again = self._try_pinning(cast)
            if self._symptom.shown_by(again) and set(again.result.warnings) <= set(best.result.warnings):
                return again
            self._trials.discard([again.result])
        again = self._try_pinning(everyone)
        return again if self._symptom.shown_by(again) else None

    def _try_pinning(self, agents: set[str]) -> Trial:
        history = self._shrinker.best.history
        asks = names(history)
        again = self._rerun(self._regression(asks, agents))
        asked = stored_sentences(again.history).values()
        pinned = [words for (_, agent, _), words in asks.items() if agent in agents]
        if not all(any(alike(words, said) for said in asked) for words in pinned):
            # Some of its text is new in every run, and cannot name a request.
            self._trials.discard([again.result])
            lasting = {sentence for said in asked for sentence in said}
            again = self._rerun(self._regression(names(history, lasting), agents))
        return again

    def _rerun(self, scenario: Scenario) -> Trial:
        best = self._shrinker.best
        job = self._trials.job("shrunk", best.faults, None, best.job.seed)
        again = self._trials.run(replace(job, scenario=replace(scenario, faults=self._faults(), warm=self._warm)))
        self._pinned = scenario
        return again

    def _needs_overlap(self) -> bool:
        """Whether a failure in order of arrival goes away when no reply is held at all."""
        best = self._shrinker.best
        if self._shrinker.cause or best.trail.reorderings or not best.trail.first_choice:
            return False
        job = self._trials.job("plain", [], None, best.job.seed)
        return not self._symptom.shown_by(
            self._trials.run(replace(job, scenario=replace(self._base(), faults=[], warm=self._warm)))
        )

    def _stalled(self) -> set[str]:
        return {choice.site for choice in self._shrinker.cause if choice.kind == STALL}

    def _cast(self) -> set[str]:
        """The agents that the story names. Empty while it is not known which matter."""
        best = self._shrinker.best
        overtakings = self._shrinker.overtakings
        if overtakings is None:
            return set()
        stalled = self._stalled()
        return {
            *(passage.agent for pair in overtakings for passage in pair),
            *(passage.agent for passage in best.trail.passages if passage.turn.site in stalled),
            *(event.agent or "" for event in best.history.of(FaultInjected.TYPE)),
        }

    def _needs_order(self) -> bool:
        """Under an order, the steps' clock stops while an agent gets over a fault."""
        best = self._shrinker.best
        return bool(best.trail.first_choice or self._stalled() or (best.faults and best.job.scenario.steps))

    def _regression(self, asks: dict[Key, str], agents: set[str] | None = None) -> Scenario:
        best = self._shrinker.best
        scenario = self._base()
        turns = best.trail.worded_turns(asks, agents)
        return replace(
            scenario,
            faults=worded(self._faults(), best.history, asks),
            order=Order(turns, round(best.max_hold * 1.5, 3)) if turns and self._needs_order() else None,
            strict=True,
            regression_of=scenario.regression_of or scenario.id,
            warm=None,
        )
