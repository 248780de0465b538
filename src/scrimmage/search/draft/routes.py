"""Finds the shortest runs that together meet the whole team."""

import time

from msgspec.structs import replace

from scrimmage.exchange.choices import TourPlan
from scrimmage.exchange.scheduler.order import Search
from scrimmage.search.draft.input import better_input
from scrimmage.search.draft.plans import adds_to, branches_from, first_tour, needed_moves
from scrimmage.search.draft.probes import Probe, probe_of
from scrimmage.search.draft.team import Team
from scrimmage.search.program.dummies import Dummies
from scrimmage.search.program.limits import Limits
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials

_REPAIRS = ("tools", "tools", "agents", "agents", "agents", "nothing")
"""What a tour still visits after each failure."""
_MOST_BRANCHES = 24
_BRANCH_SECONDS = 45
"""After so long, only hand-offs and delegations are still tried."""


class Prober:
    def __init__(self, trials: Trials, team: Team) -> None:
        self.trials = trials
        self._limits = Limits(trials, trials.pattern.scenario)
        self._given_steps = trials.pattern.scenario.steps
        self.dummies = Dummies(trials)
        self.team = team
        self.probes: list[Probe] = []

    def run(self, plan: TourPlan) -> Trial:
        """The one that counts, once the program has the keys and the input that it asks for on this way."""
        trials = self.trials
        tried = []
        while True:
            job = trials.job(trials.numbered("probe"), trials.own_faults, Search(plan=plan), seed=1)
            trials.tell(f"run {len(trials.results) + 1} of the program; agents so far: {len(self.team.members)}")
            trial = self._limits.widened(self.dummies.supplied(trials.run(job)))
            tried.append(job.scenario.steps)
            steps = better_input(job.scenario.steps, self._given_steps, trial.history)
            if steps is None or steps in tried:
                return trial
            trials.change(steps=steps)

    def routes(self, tame: Trial, branches: bool) -> list[Probe]:
        """Each meets an agent that those before it do not. `tame` is a run in which the model said the least."""
        first = self._noted(tame, TourPlan(also="nothing"))
        if not first.moves:
            return [first]
        tour = first_tour(first)
        toured = self._repaired(self._probe(tour), like=first)
        routes = [self._trimmed(max(toured, first, key=lambda probe: probe.rank))]
        tried = set(tour.shunned)
        began = time.monotonic()
        for _ in range(_MOST_BRANCHES if branches else 0):
            tried |= {made.agent_move for probe in self.probes for made in probe.moves}
            branch = min(branches_from(routes, tried), key=lambda branch: branch.boldness, default=None)
            if branch is None or (branch.boldness and time.monotonic() - began > _BRANCH_SECONDS):
                break
            tried.add(branch.way[-1])
            routes = self._with(self._probe(TourPlan(branch.way, list(tried))), routes)
        return routes

    def _with(self, probe: Probe, routes: list[Probe]) -> list[Probe]:
        """A route whose agents all are on the new one makes way for it."""
        if not adds_to(routes, probe):
            return routes
        new = self._trimmed(self._repaired(probe))
        if not adds_to(routes, new):
            return routes
        kept = [route for route in routes if route.rank > new.rank or not set(route.members) <= set(new.members)]
        return [*kept, new]

    def _repaired(self, probe: Probe, like: Probe | None = None) -> Probe:
        """Leaves out the moves after which the program failed, unless it fails just so, `like` that, without any."""
        best = probe
        for also in _REPAIRS:
            plan = probe.plan
            bold = [made.agent_move for made in probe.unusual if made.agent_move not in plan.wanted]
            if probe.is_good or not bold or (like and _ending(probe) == _ending(like)):
                break
            probe = self._probe(replace(plan, shunned=[*plan.shunned, bold[-1]], also=also))
            best = max(best, probe, key=lambda probe: probe.rank)
        return best

    def _trimmed(self, probe: Probe) -> Probe:
        """With only the moves that it takes to meet its agents, and to call each host and server once."""
        bold = probe.unusual
        needed = list(needed_moves(probe))
        no_idle_tools = [made for made in bold if made in needed or made.passes_work or not made.said.calls]
        for moves in (needed, no_idle_tools):
            if all(made in moves for made in bold):
                break
            short = self._probe(TourPlan([made.agent_move for made in moves], also="nothing"))
            if short.rank >= probe.rank and set(short.members) >= set(probe.members):
                return short
        return probe

    def _probe(self, plan: TourPlan) -> Probe:
        return self._noted(self.run(plan), plan)

    def _noted(self, trial: Trial, plan: TourPlan) -> Probe:
        probe = probe_of(trial, plan, self.team)
        if probe.is_good:
            self._limits.fit(trial)
        self.probes.append(probe)
        return probe


def _ending(probe: Probe) -> object:
    last_lines = probe.trial.history.output(stream="stderr").strip().splitlines()[-1:]
    kinds = [line.partition(":")[0] for line in last_lines]
    return probe.rank[:3], kinds, [made.member for made in probe.moves[-1:]]
