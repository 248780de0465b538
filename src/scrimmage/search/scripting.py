"""Turns stored runs into a plain scenario whose script gives the same replies."""

from collections.abc import Sequence

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.script import Script, ScriptRule
from scrimmage.search.retold.matches import agents_for
from scrimmage.search.retold.outside import outside_for
from scrimmage.search.retold.rehearsal import misses
from scrimmage.search.retold.rules import script_for
from scrimmage.search.retold.tree import Node, grow, substance
from scrimmage.search.retold.turns import Turn, turns_of
from scrimmage.wire.model import Reply

_MOST_REPAIRS = 100


def scripted(scenario: Scenario, histories: Sequence[History]) -> Scenario:
    """The first history is the run to reproduce. A further one is the same run without its faults."""
    runs = [turns_of(history) for history in histories]
    script = _rehearsed(grow(runs), runs[0])
    return replace(
        scenario,
        agents=agents_for((turn for turns in runs for turn in turns), scenario.agents),
        script=script | {"*": [ScriptRule(improvise=True)]},
        outside=outside_for(scenario, histories),
        models=replace(scenario.models, mode="script"),
    )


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
