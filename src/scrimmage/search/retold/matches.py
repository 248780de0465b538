"""A short `match` for each agent, by which its requests get the name that they had."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.history import TextMatcher
from scrimmage.models.identify import Identifier
from scrimmage.models.naming import instructions_of
from scrimmage.scenario.agents import Agent
from scrimmage.scenario.identity import Match
from scrimmage.search.retold.phrases import common, telling
from scrimmage.search.retold.turns import Turn
from scrimmage.wire.model import Prompt

_MOST_CONDITIONS = 4


class _Face(NamedTuple):
    """What a `match` can see of a request."""

    system: str
    user: str
    tools: tuple[str, ...]
    called: frozenset[str]
    """Those of the tools that it calls. A script needs them anyway, while others may come and go."""


def agents_for(turns: Iterable[Turn], declared: Mapping[str, Agent]) -> dict[str, Agent]:
    """Those that are `declared` keep their `match`."""
    prompts: dict[str, dict[_Face, Prompt]] = {}
    for turn in turns:
        prompt = turn.prompt
        called = frozenset(call.name for call in turn.reply.calls) if turn.reply else frozenset()
        face = _Face(instructions_of(prompt), prompt.opening, tuple(tool.name for tool in prompt.tools), called)
        prompts.setdefault(turn.agent, {})[face] = prompt
    known = {member for name, agent in declared.items() for member in agent.names(name)}
    agents = dict(declared)
    for name, own in prompts.items():
        if name not in known and name != "main":
            others = [pair for other, faces in prompts.items() if other != name for pair in faces.items()]
            agents[name] = Agent(match=_match(name, list(own), others))
    _widen(agents, prompts, known)
    _drop_ties(agents, prompts, known)
    return agents


def _match(name: str, own: list[_Face], others: list[tuple[_Face, Prompt]]) -> Match | None:
    """Adds the condition that shuts out most of the others, until none is left."""
    match = None
    for _ in range(_MOST_CONDITIONS):
        narrower = _narrower(match or Match(), name, own, [face for face, _ in others])
        tried = [(_let_in(one, others), one) for one in narrower]
        if not tried:
            break
        left, best = min(tried, key=lambda pair: len(pair[0]))
        if match and len(left) == len(others):
            break
        match = best
        others = left
        if not others:
            break
    return match


def _let_in(match: Match, requests: list[tuple[_Face, Prompt]]) -> list[tuple[_Face, Prompt]]:
    identifier = Identifier({"": match})
    return [(face, prompt) for face, prompt in requests if identifier.claimants(prompt, {})]


def _narrower(match: Match, name: str, own: list[_Face], others: list[_Face]) -> Iterator[Match]:
    """Each has one more condition, which all of `own` meet. The most natural come first."""
    systems = [face.system for face in own]
    users = [face.user for face in own]
    user = match.user or TextMatcher()
    if phrase := telling(systems, [face.system for face in others], about=name):
        yield replace(match, contains=[*match.contains, phrase])
    for tool in sorted(own[0].tools, key=lambda tool: not any(tool in face.called for face in own)):
        if all(tool in face.tools for face in own):
            yield replace(match, tools=[*match.tools, tool])
    if all(systems) and (pattern := _one_of(systems, [face.system for face in others])):
        yield replace(match, regex=[*match.regex, pattern])
    if phrase := telling(users, [face.user for face in others], about=name):
        yield replace(match, user=replace(user, contains=[*user.contains, phrase]))
    if not any(systems):
        yield replace(match, empty=True)
    if all(users) and (pattern := _one_of(users, [face.user for face in others])):
        yield replace(match, user=replace(user, regex=[*user.regex, pattern]))
    if match == Match():  # It would claim the agents that a later version of the team adds.
        return
    if phrase := _absent(systems, [face.system for face in others]):
        yield replace(match, not_contains=[*match.not_contains, phrase])
    if phrase := _absent(users, [face.user for face in others]):
        yield replace(match, user=replace(user, not_contains=[*user.not_contains, phrase]))


def _one_of(texts: list[str], others: list[str]) -> str | None:
    """For texts that have nothing of their own in common."""
    phrases = [telling([text], others) for text in dict.fromkeys(texts)]
    if not all(phrases):
        return None
    return "|".join(re.escape(str(phrase)).replace("\\ ", " ") for phrase in dict.fromkeys(phrases))


def _absent(texts: list[str], others: list[str]) -> str | None:
    """A phrase of one of the others that none of the texts has."""
    phrases = (phrase for other in dict.fromkeys(others) for phrase in common([other]))
    return next((phrase for phrase in phrases if not any(phrase in text for text in texts)), None)


def _widen(agents: dict[str, Agent], prompts: Mapping[str, Mapping[_Face, Prompt]], known: set[str]) -> None:
    """An agent with no instructions, whose first user text varies, gets what the others' matches leave."""
    for name, agent in agents.items():
        if name not in known and agent.match and agent.match.user and agent.match.user.regex:
            matches = {other: one.match for other, one in agents.items() if one.match} | {name: Match(empty=True)}
            claimants = Identifier(matches).claimants
            if all(claimants(prompt, {}) == [who] for who, faces in prompts.items() for prompt in faces.values()):
                agents[name] = Agent(match=matches[name])


def _drop_ties(agents: dict[str, Agent], prompts: Mapping[str, Mapping[_Face, Prompt]], known: set[str]) -> None:
    """Agents that no request tells apart were named by their URL, and a tie would fail the run."""
    identifier = Identifier({name: agent.match for name, agent in agents.items() if agent.match})
    for faces in prompts.values():
        for prompt in faces.values():
            names = identifier.claimants(prompt, {})
            if len(names) > 1:
                agents |= {name: Agent() for name in names if name not in known and name in prompts}
