"""From a move to what the model says."""

from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from scrimmage.history.marks import mark_for
from scrimmage.models.improvised.formats.asked_json import fenced
from scrimmage.models.improvised.formats.format import Shape
from scrimmage.models.improvised.moves import Move, Part
from scrimmage.models.improvised.prose import Voice
from scrimmage.models.improvised.reading import Reading, about, is_answer, schema_of
from scrimmage.models.improvised.values import Inventor
from scrimmage.models.improvised.verdicts import leaning
from scrimmage.models.script.templates import Speech, Use
from scrimmage.usage import CHARACTERS_PER_TOKEN
from scrimmage.wire.schemas import example
from scrimmage.wire.writing import json_text

_BREVITIES = 4


class Occasion(NamedTuple):
    """All but the request and the move that a reply follows from."""

    conversation: str
    site: str
    uses: Mapping[str, int] = {}
    """How often the conversation has called each tool. Words follow from this, so other moves do not change them."""
    models: Mapping[str, Any] = {}
    """Arguments that a script gives a tool, by its name. Under the empty name, its structured answer."""


def speech_for(move: Move, reading: Reading, occasion: Occasion) -> Speech:
    """The fullest wording that the request has room for."""
    limit = reading.prompt.max_tokens
    for brevity in range(_BREVITIES):
        speech = _speech(move, reading, occasion, brevity)
        if limit is None or speech.characters <= limit * CHARACTERS_PER_TOKEN:
            break
    return speech


def _speech(move: Move, reading: Reading, occasion: Occasion, brevity: int) -> Speech:
    own = Voice(mark_for(occasion.site), reading.heard, occasion.site, brevity)
    text = own.text() if move.dress == "text" else ""
    calls = []
    uses = Counter(occasion.uses)
    for place, part in enumerate(move.parts):
        turn = uses[part.tool]
        uses[part.tool] += 1
        mark = own.mark if is_answer(part.subject) else mark_for(f"{occasion.site}/{place}")
        topic = f"{occasion.conversation} {part.tool} {turn}"
        voice = own._replace(mark=mark, topic=topic, manner=part.variation.manner)
        is_repeated = part in move.parts[:place] or move.name.endswith(" again")
        model = occasion.models.get(part.tool) if _is_data(part) else None
        value = _value(part, reading, voice, turn, None if is_repeated else model)
        if is_repeated and isinstance(model, dict) and isinstance(value, dict):
            value = model | value  # The schema may not list all that the tool needs.
        if isinstance(part.subject, Shape):
            text = _answer(move, part.subject.write(value), reading, own)
        elif reading.calling:
            text = reading.calling.call(own.text(), part.tool, value)
        else:
            calls.append(Use(part.tool, value))
    if not move.parts:
        text = move.words
    for stop in reading.limits.stops:
        text = text.partition(stop)[0] or text
    thinking = "Let me think this through." if move.dress == "thinking" else ""
    characters = len(text) + len(thinking) + sum(len(use.name) + len(json_text(use.args)) for use in calls)
    return Speech(text, calls, thinking, characters=characters)


def _is_data(part: Part) -> bool:
    """A script's JSON is no model for an answer in another format."""
    return not isinstance(part.subject, Shape) or part.subject.name in ("json", "schema")


def _value(part: Part, reading: Reading, voice: Voice, turn: int, model: Any) -> Any:
    variation = part.variation
    if model is not None and not variation.is_a_new_value:
        try:
            return _changed(model, part)
        except (LookupError, TypeError):  # The script's value lacks that place.
            pass
    is_full = (is_answer(part.subject) and voice.brevity < 2) != variation.flips_optionals
    if is_answer(part.subject):
        turn = 0
    inventor = Inventor(
        voice, about(part.subject), reading.context, dict(variation.fixed), is_full, turn, variation.items
    )
    return example(schema_of(part.subject), inventor)


def _changed(model: Any, part: Part) -> Any:
    root = [deepcopy(model)]
    for path, value in part.variation.fixed:
        *way, last = (0, *path)
        holder: Any = root
        for step in way:
            holder = holder[step]
        holder[last] = value
    return root[0]


def _with_verdict(word: str, text: str, reading: Reading) -> str:
    """Teams look for a judgement at the start of a reply, and for a stop word at its end."""
    if any(f"{word}:" in told for told in (reading.context.instructions, reading.context.request)):
        return f"{word}: {text}"
    return f"{text}\n{word}" if leaning(word) == 2 else f"{word}\n{text}"


def _answer(move: Move, text: str, reading: Reading, voice: Voice) -> str:
    if move.words:
        is_bare = move.dress != "verdict" or voice.brevity == _BREVITIES - 1
        text = move.words if is_bare else _with_verdict(move.words, text, reading)
    if move.dress == "fence":
        text = fenced(text)
    elif move.dress == "preamble":
        text = f"Here is what you asked for.\n\n{text}"
    return reading.calling.answer(text) if reading.calling else text
