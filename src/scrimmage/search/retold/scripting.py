"""Turns stored runs into a plain scenario whose script gives the same replies."""

from collections.abc import Sequence

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import Script, ScriptRule, improvises
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.retold.outside import outside_for
from scrimmage.search.retold.rehearsal import misses
from scrimmage.search.retold.rules import script_for
from scrimmage.search.retold.tree import Node, grow, substance
from scrimmage.search.retold.turns import Turn, turns_of, without_usage
from scrimmage.wire.model import Reply

_MOST_REPAIRS = 100
_MOST_REHEARSED = 200


def scripted(scenario: Scenario, histories: Sequence[History]) -> Scenario:
    """The first history is the run to reproduce. A further one is the same run without its faults."""
    runs = [without_usage(turns_of(history)) for history in histories]
    told = replace(
        scenario,
        agents=agents_for((turn for turns in runs for turn in turns), scenario.agents),
        script=_rehearsed(grow(runs), runs[0]),
        outside=outside_for(scenario, histories),
        models=replace(scenario.models, mode="script"),
    )
    return open_ended(told)


def script_of(turns: list[Turn]) -> dict[str, Script]:
    """For one run. A rule has `times` only where it must make way for another, so the team may ask again."""
    script = _rehearsed(grow([turns]), turns)
    missed = len(list(misses(script, turns)))
    for rules in script.values():
        for place, rule in enumerate(rules):
            assert isinstance(rule, ScriptRule)
            rules[place] = replace(rule, times=None)
            has_rivals = place < len(rules) - 1
            if has_rivals and (len(turns) > _MOST_REHEARSED or len(list(misses(script, turns))) > missed):
                rules[place] = rule
    return script


def open_ended(scenario: Scenario) -> Scenario:
    """What its script does not answer is improvised."""
    if improvises(scenario.script):
        return scenario
    for_all = [*scenario.script.get("*", []), ScriptRule(improvise=True)]
    return replace(scenario, script=scenario.script | {"*": for_all})


def _rehearsed(nodes: dict[Turn, Node], turns: list[Turn]) -> dict[str, Script]:
    """A step that the script would not get to, as when a framework has rewritten the history, starts a rule."""
    script = script_for(nodes.values())
    for _ in range(_MOST_REPAIRS):
        missed = (node for turn, given in misses(script, turns) for node in _involved(nodes, turn, given))
        node = next((node for node in missed if node.parent and not node.starts_a_rule), None)
        if node is None:
            break
        node.starts_a_rule = True
        script = script_for(nodes.values())
    return script


def _involved(nodes: dict[Turn, Node], turn: Turn, given: Reply | None) -> list[Node]:
    """The step that was due, and any that would be given in its place."""
    wrong = [node for node in nodes.values() if given and substance(node.reply) == substance(given)]
    return [nodes[turn], *wrong]
