"""Whose request it is."""

import re
from collections.abc import Mapping
from functools import lru_cache

from scrimmage.history import TextMatcher
from scrimmage.scenario.identity import Match
from scrimmage.wire.model import Prompt


class Identifier:
    def __init__(self, matches: Mapping[str, Match]) -> None:
        self._matches = matches
        # An agent sends the same system prompt again and again.
        self._candidates = lru_cache(maxsize=32)(self._fitting_system)

    def claimants(self, prompt: Prompt, headers: Mapping[str, str]) -> list[str]:
        """The agents whose `match` is longest. More than one is a tie."""
        found = self._longest(prompt.system, prompt, headers)
        # Some frameworks put an agent's instructions after the conversation that it joins.
        if not found:
            for message in reversed(prompt.messages):
                if message.role == "system" and not found:
                    found = self._longest(message.text, prompt, headers)
        return found

    def _fitting_system(self, system: str) -> list[tuple[str, Match, int]]:
        fitting = [(name, match) for name, match in self._matches.items() if match.matches(system)]
        return [(name, match, _covered(match, system)) for name, match in fitting]

    def _longest(self, system: str, prompt: Prompt, headers: Mapping[str, str]) -> list[str]:
        best: list[str] = []
        longest = 0
        for name, match, length in self._candidates(system):
            if match.tools or match.system or match.user or match.model or match.header:
                length = _fit(match, system, prompt, headers)
            if length >= longest:
                best = [*best, name] if length == longest else [name]
                longest = length
        return best


def _fit(match: Match, system: str, prompt: Prompt, headers: Mapping[str, str]) -> int:
    """How much text all the conditions cover; -1 if a further one does not hold."""
    length = _covered(match, system)
    if match.tools:
        if not {tool.name for tool in prompt.tools}.issuperset(match.tools):
            return -1
        length += sum(map(len, match.tools))
    further: list[tuple[TextMatcher | None, str | None]] = [(match.system, system), (match.model, prompt.model)]
    further.append((match.user, prompt.opening))
    for name, wanted in match.header.items():
        further.append((wanted, headers.get(name.lower())))
    for matcher, text in further:
        if matcher is not None:
            if text is None or not matcher.matches(text):
                return -1
            length += _covered(matcher, text)
    return length


def _covered(matcher: TextMatcher, text: str) -> int:
    length = sum(map(len, matcher.contains)) + len(matcher.exact or "") + len(matcher.not_contains)
    for pattern in matcher.regex:
        length += len(found[0]) if (found := re.search(pattern, text, re.MULTILINE)) else 0
    return length
