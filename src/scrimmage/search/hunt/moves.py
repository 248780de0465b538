"""The replies that a model might have given in a run, as leads."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.search.hunt.decisions import Decision, choices_for, decisions_in, shape_of
from scrimmage.search.hunt.leads import Lead
from scrimmage.search.places import unnumbered

_VALUE = re.compile(r"\S+=\S+")
_WORD = re.compile(r"[\w.-]*\w")


def moves_made(history: History) -> Iterator[Lead]:
    return (_lead(decision, decision.said.move, 0) for decision in decisions_in(history))


def moves_open(history: History) -> Iterator[Lead]:
    """Each is the run up to one reply, and then another in its place."""
    decisions = decisions_in(history)
    for place, decision in enumerate(decisions):
        for move, boldness in decision.said.moves.items():
            instead = decision._replace(said=replace(decision.said, move=move, usual=False))
            yield _lead(decision, move, boldness)._replace(replies=choices_for([*decisions[:place], instead]))


def _lead(decision: Decision, move: str, boldness: int) -> Lead:
    role = unnumbered(decision.agent)
    kind = _kind_of(move, decision)
    traits = (("kind", kind), 1.5), (("role's kind", role, kind), 1), (("move", role, move), 3), (("role", role), 0.2)
    return Lead(f"{role} {move} after {shape_of(decision.before)}", traits, boldness, [])


def _kind_of(move: str, decision: Decision) -> str:
    """Such as `calls tool and hand-off at once`."""
    sorts = dict.fromkeys(decision.said.offers, "tool") | dict.fromkeys(decision.said.handoffs, "hand-off")
    return _WORD.sub(lambda word: sorts.get(word[0], word[0]), _VALUE.sub("value", move))
