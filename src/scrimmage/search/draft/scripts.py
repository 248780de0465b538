"""The scripts that may give a run's replies again, the shortest first."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from scrimmage.scenario.script import Script, ScriptRule, ScriptStep
from scrimmage.search.draft.wording import MESSAGE, reworded
from scrimmage.search.retold.scripting import script_of
from scrimmage.search.retold.steps import step_for
from scrimmage.search.retold.turns import Turn, changed, overlap
from scrimmage.text.json_text import data_in

Scripts = dict[str, Script]
_FEW = 3


def scripts_for(turns: list[Turn], given: Mapping[str, Script], is_given: Callable[[Turn], bool]) -> Iterator[Scripts]:
    """The `given` script stays, and comes first. Only the last resort writes some of its agents' entries anew."""
    said = [int(number) for number, _ in MESSAGE.findall(repr(given))]
    is_new = [not is_given(turn) for turn in turns]
    seen: list[Scripts] = []
    for worded in (reworded(turns, max(said, default=0) + 1), turns):
        new = changed([turn for turn, keep in zip(worded, is_new, strict=True) if keep], lambda turn: turn)
        exact = script_of(new)
        short = {agent: _short([turn for turn in new if turn.agent == agent]) or exact[agent] for agent in exact}
        anew = {agent: script for agent, script in script_of(worded).items() if agent in exact}
        for script in (_after(given, short, exact), _after(given, exact, exact), {**given, **anew}):
            if script not in seen:
                seen.append(script)
                yield {
                    agent: entries if entries == given.get(agent) else _legible(entries)
                    for agent, entries in script.items()
                }


def _after(given: Mapping[str, Script], added: Scripts, exact: Scripts) -> Scripts:
    return {**given, **{agent: [*given[agent], *exact[agent]] if agent in given else added[agent] for agent in added}}


def _short(turns: list[Turn]) -> Script | None:
    """For one agent, where the requests need not be looked at."""
    steps = [step_for(turn.reply) for turn in turns if turn.reply]
    is_the_same_again = len({MESSAGE.sub("", repr(step)) for step in steps}) == 1 and len(steps) > _FEW
    if (len(steps) == 1 or is_the_same_again) and isinstance(steps[0], str):
        return [ScriptRule(steps=steps[:1])] if _as_data(steps[0]) else [steps[0]]
    is_one_conversation = all(turn.follows for turn in turns[1:])
    if overlap(turns) or (is_one_conversation and len(script_of(turns)[turns[0].agent]) == 1):
        return None
    return [ScriptRule(steps=steps, in_order=True)]


def _legible(script: Script) -> Script:
    """JSON is written as a map."""

    def step(text: str | ScriptStep) -> str | ScriptStep:
        data = _as_data(text)
        return ScriptStep(say=data) if data else text

    return [entry if isinstance(entry, str) else replace(entry, steps=list(map(step, entry.steps))) for entry in script]


def _as_data(step: str | ScriptStep) -> dict[str, Any] | list[Any] | None:
    data = data_in(step) if isinstance(step, str) and "$file" not in step else None
    return data if isinstance(data, dict | list) else None
