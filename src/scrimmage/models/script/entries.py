"""One entry of one agent's script, ready to answer."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from scrimmage.history.secrets import Secrets
from scrimmage.models.script.in_order import InOrder
from scrimmage.models.script.templates import Speech, Templates
from scrimmage.models.source import Unanswerable
from scrimmage.scenario.environment import references
from scrimmage.scenario.script import ScriptRule, ScriptStep, When
from scrimmage.wire.model import Message, Prompt, Reply

Groups = tuple[tuple[str, str], ...]
"""What the regexes in an entry's `when` captured, by name."""

_CALL_ID = re.compile(r"call_?(?P<entry>[0-9a-f]{8})s(?P<step>[0-9]{1,6})n[0-9]+")
_REMEMBERED = 256


class Entry:
    def __init__(
        self, agent: str, place: int, written: ScriptRule | str, templates: Templates, secrets: Secrets
    ) -> None:
        if isinstance(written, str):
            self.rule = ScriptRule(steps=[written])
        else:
            self.rule = written
        when = self.rule.when
        self.is_fallback = when == When(["*"])
        """It is tried after the others."""
        self.latest = when.latest if when and not self.is_fallback else None
        """What the latest user text must match."""
        self.first = when.user if when else None
        """What the first user text must match."""
        self.is_stateless = isinstance(written, str) or not self.rule.steps or self.rule.in_order
        """It answers each request anew, so no conversation is ever part of the way through it."""
        self.id = f"{crc32(f'{place} {agent}'.encode(errors='replace')):08x}"
        self.steps = [_as_step(step) for step in self.rule.steps] or [ScriptStep(file=self.rule.file)]
        self.order = InOrder(len(self.steps) * (self.rule.times or 1)) if self.rule.in_order else None
        self.run_on: set[int] = set()
        """The steps that have gone out in one reply with the step after them."""
        self._templates = templates
        self._secrets = secrets
        self._variables = references(repr(self.steps))
        self._speeches: Callable[[int, Groups], dict[object, Speech]] = lru_cache(_REMEMBERED)(lambda step, groups: {})
        """For a step and its groups: what it has said, by the values that its variables had, or by its text."""

    def groups(self, first: str, latest: str) -> Groups | None:
        """None if `when` does not match these user texts."""
        groups: dict[str, str] = {}
        for matcher, text in ((self.first, first), (self.latest, latest)):
            if matcher is None:
                continue
            if matcher.mismatch(text):
                return None
            if matcher.regex:
                groups |= matcher.groups(text, self._secrets)
        return tuple(groups.items())

    def tools_mismatch(self, prompt: Prompt) -> str | None:
        if self.rule.when is None or self.rule.when.tools is None:
            return None
        return self.rule.when.tools_mismatch([tool.name for tool in prompt.tools])

    def speech(self, step: int, groups: Groups) -> Speech:
        """What the step says with the variables as they are now."""
        speeches = self._speeches(step, groups)
        values = self._templates.values(self._variables)
        if values not in speeches:
            _remember(speeches, values, self._templates.speech(self.steps[step], dict(groups)))
        return speeches[values]

    def note_altered(self, step: int, groups: Groups, reply: Reply) -> None:
        """The step went out otherwise than it is written, and may come back as no more than its text."""
        speeches = self._speeches(step, groups)
        if reply.stop or not reply.calls:
            _remember(speeches, reply.text, Speech(reply.text))
        if reply.stop in ("refusal", "safety"):  # Its text may be withheld, or be in a field that frameworks drop.
            _remember(speeches, "", Speech(""))

    def speeches(self, step: int, groups: Groups) -> Iterable[Speech]:
        """What the step says now, and what it said before a variable changed, which a conversation may still hold."""
        with suppress(Unanswerable):
            self.speech(step, groups)
        return self._speeches(step, groups).values()

    def call_id(self, step: int, number: int, place: int) -> str:
        """It names the entry and the step, so a reply that keeps its ids is recognised whatever else was changed."""
        return f"call_{self.id}s{step}n{number}p{place}"


class Signature(NamedTuple):
    """What a `call_id` tells."""

    entry: str
    step: int


def signature_of(reply: Message) -> Signature | None:
    # A framework may retell a call as text.
    found = _CALL_ID.search(reply.calls[0].id if reply.calls else reply.text)
    if found is None:
        return None
    return Signature(found["entry"], int(found["step"]))


def _remember(speeches: dict[object, Speech], key: object, speech: Speech) -> None:
    speeches[key] = speech
    if len(speeches) > _REMEMBERED:
        oldest = next(iter(speeches))
        del speeches[oldest]


def _as_step(step: ScriptStep | str) -> ScriptStep:
    return ScriptStep(say=step) if isinstance(step, str) else step
