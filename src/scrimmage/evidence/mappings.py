"""The mappings under `events`, against what the team printed, logged and called."""

import re
from collections.abc import Iterator

from msgspec import Struct

from scrimmage.checks.unmatched import tools_of
from scrimmage.evidence.mention import Mention, Uses
from scrimmage.evidence.replies import missed_reply, near_reply
from scrimmage.history import Event, History, TextMatcher
from scrimmage.history.evidence import key_of, mapping_key
from scrimmage.history.payloads.models import ToolCalled
from scrimmage.history.payloads.run import ProcessStarted
from scrimmage.history.vocabulary import is_known
from scrimmage.scenario.model import Scenario
from scrimmage.scenario.sources import EventSource, ReplyPattern, types_of
from scrimmage.text.likeness import closest, instead, is_slip_of, lookalike
from scrimmage.text.terminal import plain
from scrimmage.text.words import quoted

_STREAMS = ("stdout", "stderr")
_LAST_LINES = 2000
_NEGATION = r"(?i)\b(?:not?|never|nothing|unable|cannot|without|before|until|fail\w*)\b|n't\b"


class Mapping(Struct, frozen=True):
    """One word of the team's, and the events that it stands for."""

    kind: str
    """`stdout`, `stderr`, `tool`, `reply` or `rename`."""
    word: str
    types: list[str]
    reply: ReplyPattern | None = None

    @property
    def key(self) -> str:
        return key_of(self.kind, self.reply) if self.reply else mapping_key(self.kind, self.word)


def mappings_of(scenario: Scenario) -> Iterator[Mapping]:
    """One that drops its events is left out, since nothing rests on it."""
    for source in scenario.events:
        if source.tool:
            yield Mapping("tool", source.tool, types_of(source.event))
        if source.reply:
            yield Mapping("reply", "", types_of(source.event), source.reply)
        for kind in (*_STREAMS, "rename"):
            for word, targets in (getattr(source, kind) or {}).items():
                if targets:
                    yield Mapping(kind, word, types_of(targets))


def mapping_mentions(scenario: Scenario, history: History, uses: Uses) -> Iterator[Mention]:
    for mapping in mappings_of(scenario):
        miss = missed(history, mapping) if uses.lacks(mapping.key) else ""
        yield Mention(mapping.key, miss, "mapping")
    for source in scenario.events:
        if source.file:
            yield Mention(key_of("file", source.file))  # The run itself notes a file that never came.
        if source.redis:
            key = key_of("redis", source.streams)
            is_silent = uses.lacks(key) and not _events_from(history, "redis")
            yield Mention(key, "no event came from the Redis streams" if is_silent else "", "event source")
        if source.when:
            key = key_of("when", source.when)
            yield Mention(key, f"no record fits `when`: {source.when}" if uses.lacks(key) else "", "mapping")
        yield from _field_mentions(history, source)
    for stream in _STREAMS:
        yield from _overlooked_lines(scenario, history, uses, stream)


def _overlooked_lines(scenario: Scenario, history: History, uses: Uses, stream: str) -> Iterator[Mention]:
    """A pattern that matched some lines may still miss others that are much the same."""
    written = [word for source in scenario.events for word in getattr(source, stream) or {}]
    if not written:
        return
    unread = [line for line in _lines(history, stream) if not any(re.search(word, line) for word in written)]
    for mapping in mappings_of(scenario):
        if mapping.kind == stream and not uses.lacks(mapping.key):
            lenient = re.compile(mapping.word, re.IGNORECASE)
            line = next((line for line in unread if lenient.fullmatch(_bare(line))), None)
            if line:
                yield Mention("", f"the line {quoted(line)} of {stream} just misses /{mapping.word}/")


def _bare(line: str) -> str:
    return re.sub(r"^\W+|\W+$", "", line)


def missed(history: History, mapping: Mapping) -> str:
    word = mapping.word
    if mapping.reply:
        return missed_reply(history, mapping.reply)
    if mapping.kind == "tool":
        return f"the tool {word}, which `events` maps, was never called{instead(word, tools_of(history))}"
    if mapping.kind == "rename":
        return f'the team never logged "{word}"{instead(word, _unmapped(history), "it logged")}'
    words = " ".join(TextMatcher(regex=[word]).phrases)
    line = near_miss(history, mapping) or closest(words, _lines(history, mapping.kind))
    if line is None:
        return f"no line of {mapping.kind} matches /{word}/; it was empty"
    message = f"no line of {mapping.kind} matches /{word}/; the nearest was {quoted(line)}"
    if line not in _lines(history, mapping.kind):
        message += ", on the other stream"
    return message


def near_miss(history: History, mapping: Mapping) -> str | None:
    """What the team did that this mapping was most likely written for."""
    if mapping.reply:
        return near_reply(history, mapping.reply)
    if mapping.kind == "tool":
        return lookalike(mapping.word, (call.tool for call in ToolCalled.all(history)))
    if mapping.kind == "rename":
        return lookalike(mapping.word, _unmapped(history))
    pattern = re.compile(mapping.word, re.IGNORECASE)
    phrases = TextMatcher(regex=[mapping.word]).phrases
    for stream in _STREAMS:
        lines = _lines(history, stream)
        if not lines:
            continue
        for line in lines:
            bare = _bare(line)
            if pattern.fullmatch(bare) or any(is_slip_of(phrase, bare) for phrase in phrases):
                return line
        # In the midst of the work, "step 1 done" claims little. As the last word, "All done" does.
        last = lines[-1]
        has_phrase = any(re.search(rf"\b{re.escape(phrase)}\b", last, re.IGNORECASE) for phrase in phrases)
        if has_phrase and not re.search(_NEGATION, last):
            return last
    return None


def _field_mentions(history: History, source: EventSource) -> Iterator[Mention]:
    if not source.fields:
        return
    kind = next(kind for kind in ("file", "redis", "tool", "reply", *_STREAMS) if getattr(source, kind) is not None)
    events = _events_from(history, kind)
    for ours, theirs in source.fields.items():
        miss = ""
        if events and kind != "redis" and all(event.get(ours) is None for event in events):
            fields = (field for event in events for field, value in event.data.items() if value is not None)
            miss = f'no record has the field "{theirs}", which `fields` maps{instead(theirs, fields, "they have")}'
        yield Mention(key_of("field", ours, theirs), miss, "mapping")


def _events_from(history: History, source: str) -> list[Event]:
    return [event for event in history if event.source == source]


def _unmapped(history: History) -> list[str]:
    """The names in the team's log that stayed as they were."""
    types = [type for type in history.types if not is_known(type)]
    return [type for type in types if history.of(type)[0].source in ("file", "redis")]


def _lines(history: History, stream: str) -> list[str]:
    names = dict.fromkeys(started.name for started in ProcessStarted.all(history))
    texts = [history.output(name, stream) for name in names if not name.startswith(("verify", "setup", "teardown"))]
    lines = [line for text in texts for line in text.splitlines()[-_LAST_LINES:]]
    return [line for line in map(plain, lines) if line.strip()]
