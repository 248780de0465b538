"""Meets a team: finds the runs that a draft is to repeat."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.checks.expected import Expected
from scrimmage.checks.registry import Rule
from scrimmage.errors import InternalError, UsageError
from scrimmage.history import History, TextMatcher
from scrimmage.history.payloads.run import ProcessStarted
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.steps import Step
from scrimmage.search.draft.input import made_up, used_in
from scrimmage.search.draft.names import names_for
from scrimmage.search.draft.probes import Probe
from scrimmage.search.draft.routes import Prober
from scrimmage.search.draft.serving import with_a_wait
from scrimmage.search.draft.starts import Input, starts_for, with_input
from scrimmage.search.draft.team import Member, Team
from scrimmage.search.program.preparation import Terms, prepared
from scrimmage.search.retold.turns import Turn, changed
from scrimmage.search.trials import Trials
from scrimmage.spec import read
from scrimmage.text.words import listing, quoted


class Route(Struct, frozen=True):
    """One run to repeat, and so one test of the draft."""

    case: str
    """That of the file from which it started. Empty if the file has none."""
    start: str
    probe: Probe
    trials: Trials
    steps: list[Step]
    has_one_order: bool
    """No other run had the same replies in another order."""


class Survey(Struct, frozen=True):
    routes: list[Route]
    team: Team
    names: dict[Member, str]
    probes: list[Probe]
    notes: list[str]

    @property
    def histories(self) -> list[History]:
        return [probe.trial.history for probe in self.probes]

    def name_of(self, turn: Turn) -> str:
        return self.names[self.team[turn]]

    def turns_of(self, route: Route) -> list[Turn]:
        """A subagent that has a name is an agent like any other."""
        return changed(route.probe.turns, lambda turn: replace(turn, agent=self.name_of(turn), lane="main"))


def surveyed(
    given: Mapping[str, Scenario], terms: Terms, input: Input, trials_for: Callable[[Scenario], Trials]
) -> Survey:
    """`given` has a scenario for each case."""
    team = Team()
    routes: list[Route] = []
    probes: list[Probe] = []
    notes: list[str] = []
    for case, written in given.items():
        scenario = with_input(written, input)
        prober = Prober(trials_for(_for_probing(scenario, terms)), team)
        for start in starts_for(prober, input.requests):
            _refuse_a_false_start(start.tame.history, start.tame.result.status, start.tame.complaints)
            prober.trials.change(steps=start.tame.job.scenario.steps)
            for probe in prober.routes(start.tame, branches=not case):
                met = {member for route in routes for member in route.probe.members}
                if case or not routes or not met.issuperset(probe.members):
                    steps = _steps_of(probe, scenario)
                    routes.append(
                        Route(case, start.name, probe, prober.trials, steps, _has_one_order(probe, prober.probes))
                    )
            notes += filter(None, [start.note])
        notes += _what_was_made_up([route for route in routes if route.case == case], scenario, prober.dummies.given)
        probes += prober.probes
    members = list(dict.fromkeys(member for route in routes for member in route.probe.members))
    declared = [name for scenario in given.values() for name in scenario.members]
    moves = [made for probe in probes for made in probe.moves]
    return Survey(routes, team, names_for(members, moves, declared), probes, list(dict.fromkeys(notes)))


def unchecked(scenario: Scenario) -> Scenario:
    """It is still expected to end well."""
    expected = Expected(exit_code=scenario.expected.exit_code if scenario.expected else None)
    steps = list(map(_without_a_phrase, scenario.steps))
    return replace(scenario, rules=[read(Rule, "no_hang")], expected=expected, steps=steps, strict=False)


def _what_was_made_up(routes: list[Route], given: Scenario, dummies: list[str]) -> Iterator[str]:
    if lines := dict.fromkeys(line for route in routes for line in made_up(route.steps, given.steps)):
        yield f"it reads input, and got {listing(list(map(quoted, lines)))}; give your own with --stdin"
    for name in dummies:
        yield f"{name} got a dummy value, since the program asked for it"


def _has_one_order(probe: Probe, probes: list[Probe]) -> bool:
    own, *others = ([(made.member, made.said.move) for made in one.moves] for one in (probe, *probes))
    return all(other == own for other in others if Counter(other) == Counter(own))


def _steps_of(probe: Probe, given: Scenario) -> list[Step]:
    steps = used_in(probe.trial.history, probe.trial.job.scenario.steps, given.steps)
    return given.steps if steps == unchecked(given).steps else with_a_wait(steps, probe.trial.history)


def _without_a_phrase(step: Step) -> Step:
    """A regex stays, since later steps may need what it captures."""
    is_a_phrase = step.reply is not None and step.reply == TextMatcher(step.reply.contains)
    return replace(step, reply=None) if step.http and is_a_phrase else step


def _for_probing(scenario: Scenario, terms: Terms) -> Scenario:
    return replace(unchecked(prepared(scenario, terms)), may_fail_loudly=False)


def _refuse_a_false_start(history: History, status: str, complaints: list[str]) -> None:
    if status == "ERROR":
        raise InternalError(complaints[0])
    if ProcessStarted.latest(history) is None:
        raise UsageError(complaints[0])
