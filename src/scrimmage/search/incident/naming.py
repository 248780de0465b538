"""Names for the agents of a trace, as a scenario writes them."""

from collections.abc import Mapping

from scrimmage.models.naming import name_of
from scrimmage.models.recalled import Recorded
from scrimmage.search.retold.turns import Turn, renamed
from scrimmage.text.words import slug


def named(pairs: Mapping[Turn, Recorded | None]) -> list[Turn]:
    """Each turn by the agent that the trace names, or else by its instructions."""
    traced = {turn: slug(one.agent) for turn, one in pairs.items() if one and one.agent != "main"}
    by_instructions = {turn.prompt.system: name for turn, name in traced.items() if turn.prompt.system}
    return renamed(
        pairs, lambda turn: traced.get(turn) or by_instructions.get(turn.prompt.system) or name_of(turn.prompt)
    )
