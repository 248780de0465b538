"""Cuts the tree of replies into the rules of a script, and gives each the conditions that it needs.

Each rule has `times`, so that a team which asks for more than the stored runs did gets past the script.
"""

from collections.abc import Iterable
from typing import cast

from msgspec import Struct

from scrimmage.history import TextMatcher
from scrimmage.scenario.script import Lane, Script, ScriptRule, When
from scrimmage.search.retold.phrases import common, telling
from scrimmage.search.retold.steps import step_for
from scrimmage.search.retold.tree import Node
from scrimmage.search.retold.turns import Turn

_MOST_PHRASES = 3


class Chain(Struct, eq=False):
    """The steps of one rule."""

    nodes: list[Node]

    @property
    def first(self) -> Node:
        return self.nodes[0]

    @property
    def times(self) -> int:
        return max(1, *(sum(turn.reply is not None for turn in turns) for turns in self.nodes[-1].turns))

    def is_over_before(self, turn: Turn, run: int) -> bool:
        """Whether it was used up when this request came, which followed from its reply and so cannot come sooner."""
        given = [one for one in self.nodes[-1].turns[run] if one.reply and one.answered_at < turn.asked_at]
        return len(given) >= self.times


def script_for(nodes: Iterable[Node]) -> dict[str, Script]:
    nodes = list(dict.fromkeys(nodes))
    chains = [_chain_from(node) for node in nodes if node.reply and _is_a_start(node)]
    script: dict[str, Script] = {}
    for chain in chains:
        agent, lane = chain.first.part
        same_part = [other for other in chains if other.first.part == chain.first.part]
        siblings = [other for other in same_part if other.first not in (chain.first, chain.first.twin)]
        when, sees = _conditions(chain, siblings, later=chains[chains.index(chain) + 1 :])
        steps = [step_for(node.reply) for node in chain.nodes if node.reply]
        rule = ScriptRule(when=when, sees=sees, steps=steps, times=chain.times, lane=cast(Lane, lane))
        script.setdefault(agent, []).append(rule)
    return script


def _next_step(node: Node) -> Node | None:
    """None at a fork, where the request decides."""
    answered = [child for child in node.children if child.reply]
    return answered[0] if len(answered) == 1 and not answered[0].starts_a_rule else None


def _is_a_start(node: Node) -> bool:
    return node.parent is None or _next_step(node.parent) is not node


def _chain_from(node: Node) -> Chain:
    nodes = [node]
    while following := _next_step(nodes[-1]):
        nodes.append(following)
    return Chain(nodes)


def _conditions(chain: Chain, siblings: list[Chain], later: list[Chain]) -> tuple[When | None, TextMatcher | None]:
    """`when` and `sees`. Rules are tried in order, so it is the requests for `later` ones that it must not take."""
    twin = chain.first.twin
    own = chain.first.all_turns + (twin.all_turns if twin else [])
    lost = sorted(chain.first.lost)
    rivals = [
        turn
        for other in siblings
        if other in later
        for run, turns in enumerate(other.first.turns)
        for turn in turns
        if not chain.is_over_before(turn, run)
    ]
    others = [turn for other in siblings for turn in other.first.all_turns]
    when = None
    if all(_has_new_user_text(turn) for turn in own):
        texts = [turn.prompt.text for turn in own]
        phrase = siblings and _best(texts, [one.prompt.text for one in rivals], [one.prompt.text for one in others])
        if phrase and any(phrase not in turn.prompt.text for turn in others):
            when = When([phrase])
            rivals = [turn for turn in rivals if phrase in turn.prompt.text]
        if not rivals:
            return when, TextMatcher(not_contains=lost) if lost else None
    return when, _sees([turn.whole_text for turn in own], rivals, others, lost)


def _has_new_user_text(turn: Turn) -> bool:
    """Without it, only a rule with `sees` can start."""
    roles = [message.role for message in turn.prompt.messages if message.role in ("user", "assistant")]
    is_a_scratchpad = turn.follows is not None and "assistant" not in roles
    return not is_a_scratchpad and (turn.follows is None or roles[-1:] == ["user"])


def _best(texts: list[str], rivals: list[str], others: list[str]) -> str | None:
    """It shuts out the `rivals` if any phrase does, and the `others` too if it can."""
    phrase = telling(texts, others)
    return telling(texts, rivals) if phrase and any(phrase in rival for rival in rivals) else phrase


def _sees(texts: list[str], rival_turns: list[Turn], other_turns: list[Turn], lost: list[str]) -> TextMatcher | None:
    rivals = [turn.whole_text for turn in rival_turns]
    others = [turn.whole_text for turn in other_turns]
    contains: list[str] = []
    for _ in range(_MOST_PHRASES):
        phrase = _best(texts, rivals, others)
        if phrase is None or (contains and all(phrase in rival for rival in rivals)):
            break
        contains.append(phrase)
        rivals = [rival for rival in rivals if phrase in rival]
    not_contains = list(lost)
    for rival in rivals:  # It holds all that these texts do, as a later turn of their conversation does.
        if not any(phrase in rival for phrase in not_contains):
            absent = (phrase for phrase in common([rival]) if not any(phrase in text for text in texts))
            not_contains += filter(None, [next(absent, None)])
    return TextMatcher(contains, not_contains) if contains or not_contains else None
