"""Gives a trace's replies to the program that it is a trace of.

A trace may lack any part of a request, and spells the rest in its own way. So a request gets the reply of the recorded
one that is most like it, and the run's own history then has both in full.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from statistics import mean

from msgspec import Struct

from scrimmage.exchange.base import Outcome
from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.models.script.replies import reply_to
from scrimmage.models.script.templates import Speech, Use
from scrimmage.models.source import Source
from scrimmage.scenario.script import Tokens
from scrimmage.text import volatile
from scrimmage.text.json_text import as_text
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.schemas import example

_CHANGING = volatile.any_of(volatile.UUID, volatile.ISO_DATE, volatile.TIME_OF_DAY, volatile.hex_id(8))
_NOT_KNOWN = 0.5
"""How alike two texts count as, if the trace lacks one."""
_LEAST_ALIKE = {"system": 0.3, "opening": 0.1}

_Words = dict[str, frozenset[str]]


class Recorded(Struct, eq=False, dict=True):
    """A model call of the run that is to happen again."""

    agent: str
    prompt: Prompt
    outcome: Reply | Refusal | None
    """None if it is not known. A refusal with the status 0 is a lost connection."""
    asked_at: int
    answered_at: int
    follows: "Recorded | None" = None
    """It cannot come before this one."""
    is_lasting: bool = False
    """It failed for good. A client's own retries are inside one span, and all failed too."""

    @cached_property
    def words(self) -> _Words:
        return _words_of(self.prompt)


class Pairing:
    """Finds the recorded call behind each request, in the order in which they come."""

    def __init__(self, recorded: Sequence[Recorded]) -> None:
        self.left = dict.fromkeys(recorded)
        self._failed: dict[tuple[str, str], Recorded] = {}

    def take(self, prompt: Prompt) -> Recorded | None:
        key = prompt.model, prompt.whole_text
        if key in self._failed:
            return self._failed[key]
        words = _words_of(prompt)
        due = [one for one in self.left if one.follows not in self.left and _may_be(one.words, words)]
        found = max(due, key=lambda one: _rank(one, prompt, words), default=None)
        if found:
            del self.left[found]
            if found.is_lasting:
                self._failed[key] = found
        return found


class Recalled(Source):
    def __init__(self, recorded: Sequence[Recorded], otherwise: Source) -> None:
        self._pairing = Pairing(recorded)
        self._otherwise = otherwise
        self._has_content = any(one.prompt.messages for one in recorded)

    async def answer(self, call: ModelExchange) -> Outcome:
        recorded = self._pairing.take(call.prompt) if call.lane != "side" else None
        match recorded and recorded.outcome:
            case Reply() as reply:
                speech = _speech(reply, call.prompt, self._has_content)
                return call.reply(reply_to(call, speech, lambda place: f"call_{call.seq}p{place}"))
            case Refusal() as refusal:
                return call.refuse(refusal) if refusal.status else call.dropped()
        return await self._otherwise.answer(call)


def _speech(reply: Reply, prompt: Prompt, has_content: bool) -> Speech:
    """A trace with no content lacks the arguments of calls. In any other, it is the model that left them out."""
    usage = reply.usage
    tokens = Tokens(
        usage.input_tokens or None, usage.output_tokens or None, usage.cached_tokens, usage.cache_write_tokens
    )
    schemas = {tool.name: tool.parameters for tool in prompt.tools if not has_content}
    uses = [Use(call.name, call.args or example(schemas.get(call.name) or {"type": "object"})) for call in reply.calls]
    characters = len(reply.text) + sum(len(as_text(use.args)) for use in uses)
    return Speech(reply.text, uses, reply.thinking, tokens, characters, stop=reply.stop)


def _words_of(prompt: Prompt) -> _Words:
    last = prompt.messages[-1].text if prompt.messages else ""
    texts = {"system": prompt.system, "opening": prompt.opening, "last": last, "whole": prompt.whole_text}
    return {part: frozenset(re.findall(r"\w+", _CHANGING.sub("", text).lower())) for part, text in texts.items()}


def _likeness(recorded: frozenset[str], asked: frozenset[str]) -> float:
    return len(recorded & asked) / len(recorded | asked) if recorded else _NOT_KNOWN


def _may_be(recorded: _Words, asked: _Words) -> bool:
    """Its instructions tell, or else its task."""
    part = "system" if recorded["system"] and asked["system"] else "opening"
    return not asked[part] or _likeness(recorded[part], asked[part]) >= _LEAST_ALIKE[part]


def _rank(recorded: Recorded, prompt: Prompt, words: _Words) -> tuple[float, int]:
    calls = recorded.outcome.calls if isinstance(recorded.outcome, Reply) else []
    offers_its_calls = {call.name for call in calls} <= {tool.name for tool in prompt.tools}
    shorter, longer = sorted((recorded.prompt.model, prompt.model), key=len)
    likenesses = [_likeness(recorded.words[part], words[part]) for part in words]
    return mean([*likenesses, offers_its_calls, shorter in longer]), -recorded.asked_at
