"""Where a conversation stands in an agent's script, read from the request alone.

Nothing is counted between requests, so retries, restarts and concurrent conversations cannot shift a step.
Only who said what is remembered, since a request does not tell.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count
from zlib import crc32

from msgspec import Struct

from scrimmage.history import TextMatcher
from scrimmage.history.secrets import Secrets
from scrimmage.models.script.steps import Filler, Line
from scrimmage.models.source import Unanswerable
from scrimmage.scenario.environment import references
from scrimmage.scenario.script import ScriptRule, ScriptStep
from scrimmage.wire.model import Message, Prompt
from scrimmage.wire.reading import arguments

Groups = tuple[tuple[str, str], ...]

_STAMP = re.compile(r"call_?([0-9a-f]{8})s([0-9]{1,6})n[0-9]+")
_REMEMBERED_REPLIES = 10_000
_REMEMBERED_LINES = 256
_DISTINCTIVE = 24
"""Text this long is not found inside another agent's reply by chance."""


class Cue:
    """One rule of one agent's script."""

    def __init__(self, agent: str, place: int, written: ScriptRule | str, filler: Filler, secrets: Secrets) -> None:
        self.rule = rule = ScriptRule(steps=[written]) if isinstance(written, str) else written
        self.last = rule.when == TextMatcher(["*"])
        self.when = None if self.last else rule.when
        self.always = isinstance(written, str) or not rule.steps
        """It answers each request anew, so no conversation is ever part of the way through it."""
        self.stamp = f"{crc32(f'{place} {agent}'.encode(errors='replace')):08x}"
        self.steps = [ScriptStep(say=step) if isinstance(step, str) else step for step in rule.steps]
        self.steps = self.steps or [ScriptStep(file=rule.file)]
        self._filler = filler
        self._secrets = secrets
        self._mentioned = references(repr(self.steps))
        self._wordings: Callable[[int, Groups], dict[object, Line]] = lru_cache(_REMEMBERED_LINES)(lambda *_: {})

    def line(self, step: int, groups: Groups) -> Line:
        """What the step says with the variables as they are now."""
        wordings = self._wordings(step, groups)
        values = self._filler.values(self._mentioned)
        if values not in wordings:
            wordings[values] = self._filler.line(self.steps[step], dict(groups))
            if len(wordings) > _REMEMBERED_LINES:
                del wordings[next(iter(wordings))]
        return wordings[values]

    def wordings(self, step: int, groups: Groups) -> Iterable[Line]:
        """What the step says now, and what it said before a variable changed, which a conversation may still hold."""
        with suppress(Unanswerable):
            self.line(step, groups)
        return self._wordings(step, groups).values()

    def groups(self, text: str) -> Groups | None:
        """What `when` captures; None if it does not match."""
        if self.when is None:
            return ()
        if self.when.mismatch(text):
            return None
        return tuple(self.when.groups(text, self._secrets).items()) if self.when.regex else ()

    def call_id(self, step: int, number: int, place: int) -> str:
        """It names the rule and the step, so a reply that keeps its ids is recognised whatever else was changed."""
        return f"call_{self.stamp}s{step}n{number}p{place}"


class Position(Struct, frozen=True):
    cue: Cue
    step: int
    groups: Groups

    @property
    def is_open(self) -> bool:
        return self.step < len(self.cue.steps)

    def said(self, message: Message) -> bool:
        """Whether the message is this step's reply."""
        return any(_same_reply(line, message) for line in self.cue.wordings(self.step, self.groups))


class Standing(Struct):
    """The state after reading some of a conversation."""

    readings: list[Position]
    """The next step, under each rule that fits the replies so far. Rules may begin alike."""
    text: str = ""
    """The latest user text."""
    fresh: bool = True
    """No rule has answered that text yet."""
    awaited: bool = False
    """The agent's last reply called a tool."""


class Authors:
    """Tells apart agents that share a conversation and have a step in common, such as "OK"."""

    def __init__(self) -> None:
        self._by_reply: dict[int, set[str]] = {}

    def note(self, agent: str, prompt: Prompt, reply: Message) -> None:
        if len(self._by_reply) >= _REMEMBERED_REPLIES:  # So that a long run's memory stays flat.
            self._by_reply = dict(list(self._by_reply.items())[_REMEMBERED_REPLIES // 2 :])
        turn = [message.role for message in prompt.messages].count("assistant")
        self._by_reply.setdefault(self._key(turn, prompt.text, reply), set()).add(agent)

    def rule_out(self, agent: str, turn: int, asked: str, reply: Message) -> bool:
        """Whether only others were given this reply, at this turn and to this user text."""
        authors = self._by_reply.get(self._key(turn, asked, reply))
        return authors is not None and agent not in authors

    @staticmethod
    def _key(turn: int, asked: str, reply: Message) -> int:
        return hash((turn, asked, reply.text.strip(), *[call.name for call in reply.calls]))


def locate(agent: str, cues: list[Cue], messages: list[Message], authors: Authors) -> Standing:
    """`cues` have steps, and come in the order in which they would answer now."""
    standing, turns = Standing([]), count()
    unplaced = ""  # Gemini's clients keep each chunk of a streamed reply as a message of its own.
    for message in messages:
        if message.role == "assistant":
            if authors.rule_out(agent, next(turns), standing.text, message) and not _stamp(message):
                continue
            found = _recognise(cues, standing, message)
            if not found and unplaced:
                found = _recognise(cues, standing, Message("assistant", unplaced + message.text))
            if found:
                _advance(standing, found, bool(message.calls))
            unplaced = "" if found else message.text
        elif message.role == "user":
            standing.text, standing.fresh, unplaced = message.text, True, ""
            if "Action Input:" in message.text:
                _read_scratchpad(cues, standing)
    return standing


def _recognise(cues: list[Cue], standing: Standing, message: Message) -> list[Position]:
    """The steps that a reply may be; none for another agent's."""
    if stamp := _stamp(message):
        return _by_stamp(cues, standing, stamp[1], int(stamp[2]))
    going_on = [at for at in standing.readings if at.is_open and at.said(message)]
    if going_on or (standing.readings and standing.readings[0].is_open):
        return going_on
    return [at for at in _openings(cues, standing) if at.said(message)]


def _stamp(message: Message) -> re.Match[str] | None:
    return _STAMP.search(message.calls[0].id if message.calls else message.text)  # A call may be retold as text.


def _advance(standing: Standing, found: list[Position], called: bool) -> None:
    standing.readings = [Position(at.cue, at.step + 1, at.groups) for at in found]
    standing.fresh, standing.awaited = False, called


def _openings(cues: list[Cue], standing: Standing) -> Iterator[Position]:
    for cue in cues:
        if (standing.fresh or cue.when is None) and (groups := cue.groups(standing.text)) is not None:
            yield Position(cue, 0, groups)


def _by_stamp(cues: list[Cue], standing: Standing, stamp: str, step: int) -> list[Position]:
    """Empty for another agent's call. Earlier steps may be missing, as when a framework trims its history."""
    for at in standing.readings:
        if at.cue.stamp == stamp and (step or not standing.fresh):
            return [Position(at.cue, step, at.groups)]
    return [Position(cue, step, cue.groups(standing.text) or ()) for cue in cues if cue.stamp == stamp]


def _read_scratchpad(cues: list[Cue], standing: Standing) -> None:
    """Some ReAct agents send one user text that quotes their earlier actions."""
    for at in () if standing.readings else _openings(cues, standing):
        step, start = 0, 0
        while step < len(at.cue.steps):
            texts = [line.text.strip() for line in at.cue.wordings(step, at.groups)]
            quoted = [text for text in texts if "Action Input:" in text and text in standing.text[start:]]
            if not quoted:
                break
            start = standing.text.index(quoted[0], start) + len(quoted[0])
            step += 1
        if step:
            _advance(standing, [Position(at.cue, step - 1, at.groups)], True)
            return


def _same_reply(line: Line, message: Message) -> bool:
    """Allows for what frameworks do to replies."""
    if message.calls:
        name, args = message.calls[0].name, message.calls[0].args
        same_name = bool(line.calls) and name.endswith(line.calls[0][0])
        return same_name or args == (line.calls[0][1] if line.calls else line.data)
    return not line.calls and _same_text(line.text.strip(), message.text.strip())


def _same_text(scripted: str, carried: str) -> bool:
    if scripted == carried or carried.startswith(f"{scripted}\n"):  # An observation may be appended.
        return True
    if carried.startswith(("{", "[")):  # Structured output is often parsed and written anew.
        return bool(arguments(scripted) == arguments(carried))
    shorter, longer = sorted((scripted, carried), key=len)
    return (len(shorter) >= _DISTINCTIVE and shorter in longer) or scripted.endswith(f"Final Answer: {carried}")
