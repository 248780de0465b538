"""The replies that a model might have given in a run, as leads."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from scrimmage.history import History
from scrimmage.search.hunt.leads import Lead
from scrimmage.search.hunt.plot import Beat, choices_for, plot, shape_of
from scrimmage.search.places import unnumbered

_VALUE = re.compile(r"\S+=\S+")
_WORD = re.compile(r"[\w.-]*\w")


def moves_made(history: History) -> Iterator[Lead]:
    return (_lead(beat, beat.said.move, 0) for beat in plot(history))


def moves_open(history: History) -> Iterator[Lead]:
    """Each is the run up to one reply, and then another in its place."""
    beats = plot(history)
    for place, beat in enumerate(beats):
        for move, boldness in beat.said.moves.items():
            instead = beat._replace(said=replace(beat.said, move=move, usual=False))
            yield _lead(beat, move, boldness)._replace(replies=choices_for([*beats[:place], instead]))


def _lead(beat: Beat, move: str, boldness: int) -> Lead:
    role = unnumbered(beat.agent)
    kind = _kind_of(move, beat)
    traits = (("kind", kind), 1.5), (("role's kind", role, kind), 1), (("move", role, move), 3), (("role", role), 0.2)
    return Lead(f"{role} {move} after {shape_of(beat.before)}", traits, boldness, [])


def _kind_of(move: str, beat: Beat) -> str:
    """Such as `calls tool and hand-off at once`."""
    sorts = dict.fromkeys(beat.said.offers, "tool") | dict.fromkeys(beat.said.handoffs, "hand-off")
    return _WORD.sub(lambda word: sorts.get(word[0], word[0]), _VALUE.sub("value", move))
