"""Finds the shortest runs that together meet the whole team."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.exchange.choices import Itinerary, Visit
from scrimmage.exchange.scheduler.order import Search
from scrimmage.search.draft.team import Member, Team
from scrimmage.search.draft.trips import Leg, Trip, passes_work, trip_of
from scrimmage.search.draft.typist import better_input
from scrimmage.search.program.dummies import Dummies
from scrimmage.search.program.limits import Limits
from scrimmage.search.trial import Trial
from scrimmage.search.trials import Trials

_REPAIRS = ("tools", "tools", "agents", "agents", "agents", "nothing")
"""What a tour still visits after each failure."""
_MOST_BRANCHES = 24
_BRANCH_SECONDS = 45
"""After so long, only hand-offs and delegations are still tried."""
_DECISION = re.compile(r"says (?!only )[^,]+|answers (?:through \S+ )?with [^=]+=(?!null|\[).+")
_BUILT_IN = re.compile(r"calls (?:Agent|Task) for (?:Explore|Plan|general-purpose|statusline-setup|claude[\w-]*)")
"""Claude Code's own subagents, which are no part of anybody's team."""


class _Branch(NamedTuple):
    boldness: int
    """0 if it names another agent. Otherwise it is a decision, which may lead to one."""
    way: list[Visit]


class Scout:
    def __init__(self, trials: Trials, team: Team) -> None:
        self.trials = trials
        self._limits = Limits(trials, trials.pattern.scenario)
        self._given_steps = trials.pattern.scenario.steps
        self.dummies = Dummies(trials)
        self.team = team
        self.trips: list[Trip] = []

    def run(self, itinerary: Itinerary) -> Trial:
        """The one that counts, once the program has the keys and the input that it asks for on this way."""
        trials = self.trials
        tried = []
        while True:
            job = trials.job(trials.numbered("visit"), trials.own_faults, Search(itinerary=itinerary), seed=1)
            trials.tell(f"run {len(trials.results) + 1} of the program; agents so far: {len(self.team.members)}")
            trial = self._limits.widened(self.dummies.supplied(trials.run(job)))
            tried.append(job.scenario.steps)
            steps = better_input(job.scenario.steps, self._given_steps, trial.history)
            if steps is None or steps in tried:
                return trial
            trials.change(steps=steps)

    def routes(self, tame: Trial, branches: bool) -> list[Trip]:
        """Each meets an agent that those before it do not. `tame` is a run in which the model visited nobody."""
        first = self._noted(tame, Itinerary(also="nothing"))
        if not first.legs:
            return [first]
        built_in = [visit for leg in first.legs for visit in _others(leg) if _BUILT_IN.fullmatch(visit.move)]
        tour = Itinerary(shunned=built_in)
        if built_in:  # Nor are its own tools.
            tools = [visit for visit in _others(first.legs[0]) if re.fullmatch(r"calls mcp\S+", visit.move)]
            tour = Itinerary(tools, built_in, also="agents")
        toured = self._repaired(self._trip(tour), like=first)
        routes = [self._trimmed(max(toured, first, key=lambda trip: trip.rank))]
        tried = set(built_in)
        began = time.monotonic()
        for _ in range(_MOST_BRANCHES if branches else 0):
            tried |= {leg.visit for trip in self.trips for leg in trip.legs}
            branch = min(_branches(routes, tried), key=lambda branch: branch.boldness, default=None)
            if branch is None or (branch.boldness and time.monotonic() - began > _BRANCH_SECONDS):
                break
            tried.add(branch.way[-1])
            routes = self._with(self._trip(Itinerary(branch.way, list(tried))), routes)
        return routes

    def _with(self, trip: Trip, routes: list[Trip]) -> list[Trip]:
        """A route whose agents all are on the new one makes way for it."""
        if not _adds_to(routes, trip):
            return routes
        new = self._trimmed(self._repaired(trip))
        if not _adds_to(routes, new):
            return routes
        kept = [route for route in routes if route.rank > new.rank or not set(route.members) <= set(new.members)]
        return [*kept, new]

    def _repaired(self, trip: Trip, like: Trip | None = None) -> Trip:
        """Leaves out the moves after which the program failed, unless it fails just so, `like` that, without any."""
        best = trip
        for also in _REPAIRS:
            itinerary = trip.itinerary
            bold = [leg.visit for leg in trip.legs if not leg.said.usual and leg.visit not in itinerary.wanted]
            if trip.is_good or not bold or (like and _ending(trip) == _ending(like)):
                break
            trip = self._trip(replace(itinerary, shunned=[*itinerary.shunned, bold[-1]], also=also))
            best = max(best, trip, key=lambda trip: trip.rank)
        return best

    def _trimmed(self, trip: Trip) -> Trip:
        """With only the moves that it takes to meet its agents, and to call each host and server once."""
        bold = [leg for leg in trip.legs if not leg.said.usual]
        needed = list(_needed(trip))
        no_idle_tools = [leg for leg in bold if leg in needed or leg.passes_work or not leg.said.calls]
        for legs in (needed, no_idle_tools):
            if all(leg in legs for leg in bold):
                break
            short = self._trip(Itinerary([leg.visit for leg in legs], also="nothing"))
            if short.rank >= trip.rank and set(short.members) >= set(trip.members):
                return short
        return trip

    def _trip(self, itinerary: Itinerary) -> Trip:
        return self._noted(self.run(itinerary), itinerary)

    def _noted(self, trial: Trial, itinerary: Itinerary) -> Trip:
        trip = trip_of(trial, itinerary, self.team)
        if trip.is_good:
            self._limits.fit(trial)
        self.trips.append(trip)
        return trip


def _adds_to(routes: list[Trip], trip: Trip) -> bool:
    """It meets a new agent, is the first to get through, or is one of them with a further link, such as a rework."""
    met = {member for route in routes for member in route.members}
    is_the_first_through = trip.gets_through and not any(route.gets_through for route in routes)
    is_fuller = trip.is_good and any(route.links < trip.links for route in routes)
    return not met.issuperset(trip.members) or is_the_first_through or is_fuller


def _needed(trip: Trip) -> Iterator[Leg]:
    """An agent that is a mere tool is called once. Work is passed on once by each agent that can."""
    pairs: set[tuple[Member, Member | None]] = set()
    met: set[Member | None] = {None}
    places: set[str] = set()
    usual_links = {(leg.member, leg.heard_by) for leg in trip.legs if leg.said.usual}
    for leg in trip.legs:
        met.add(leg.member)
        is_an_answer = not (leg.passes_work or leg.said.move.startswith("calls"))
        if is_an_answer and ((leg.member, leg.heard_by) in trip.links - usual_links or _fans_out(leg, trip)):
            yield leg
            continue
        is_new = leg.callee not in met or (leg.passes_work and leg.callee and (leg.member, leg.callee) not in pairs)
        if is_new or not leg.places <= places or (not leg.said.usual and leg.visit in trip.itinerary.wanted):
            yield leg
        places |= leg.places
        pairs.add((leg.member, leg.callee))


def _fans_out(leg: Leg, trip: Trip) -> bool:
    """Whether it lists several items, and another agent is asked for each."""
    heard = [other for other in trip.legs if other.member is leg.heard_by and other.turn.follows is None]
    return leg.said.move.endswith("several items") and len(heard) > 1


def _branches(routes: list[Trip], tried: set[Visit]) -> Iterator[_Branch]:
    for route in routes:
        way: list[Visit] = []
        for leg in route.legs:
            for visit in _others(leg):
                is_plain = leg.said.moves[visit.move] == 1
                if visit in tried:
                    continue
                if is_plain and passes_work(visit.move, leg.said):
                    yield _Branch(0, [*way, visit])
                elif _DECISION.fullmatch(visit.move):
                    yield _Branch(leg.said.moves[visit.move], [*way, visit])
            if not leg.said.usual:
                way.append(leg.visit)


def _others(leg: Leg) -> list[Visit]:
    return [Visit(leg.turn.agent, move) for move in leg.said.moves]


def _ending(trip: Trip) -> object:
    last_lines = trip.trial.history.output(stream="stderr").strip().splitlines()[-1:]
    kinds = [line.partition(":")[0] for line in last_lines]
    return trip.rank[:3], kinds, [leg.member for leg in trip.legs[-1:]]
