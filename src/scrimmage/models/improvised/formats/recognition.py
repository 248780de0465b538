"""Tells from a request how it wants its reply."""

import re
from functools import lru_cache

from scrimmage.models.improvised.formats import fields, react, short_answers
from scrimmage.models.improvised.formats.asked_json import asked_json
from scrimmage.models.improvised.formats.code_agents import code_agent
from scrimmage.models.improvised.formats.format import TEXT, Calling, Shape, record
from scrimmage.models.improvised.prose import marks_of
from scrimmage.models.improvised.verdicts import verdict_words
from scrimmage.wire.model import Prompt

_COMPLAINT = re.compile(
    r"\b(invalid|no valid|could not pars|couldn't pars|failed to pars|pars\w+ error|error in code pars|"
    r"validation (error|failed|feedback)|did it wrong|(incorrect|correct|expected|required) format|try again|"
    r"not permitted|must (call|use)|no tool calls?|format error)",
    re.IGNORECASE,
)
_SUMMARISES = re.compile(r"\bsummari[sz]", re.IGNORECASE)
_CALLINGS = (code_agent, react.action_blobs, react.react)
_SHAPES = (
    short_answers.speaker,
    fields.tagged,
    fields.labelled,
    short_answers.choice,
    short_answers.number,
    short_answers.listing,
)
_ANY_JSON = Shape("text", record({"answer": {"type": "string"}}))
"""For a request that wants JSON and does not say what."""
_ENDS = 20_000
"""How much is read at each end of a long text. What lies between is data."""


def is_a_complaint(text: str) -> bool:
    return bool(_COMPLAINT.search(text[:300]))


def calling_of(prompt: Prompt) -> Calling | None:
    said = [message.text for message in prompt.messages if message.role in ("user", "system")]
    declared = react.action_fields(ends_of("\n".join([prompt.system, *said[-1:]])))
    if declared or prompt.schema is not None:
        return declared
    if _SUMMARISES.search(prompt.system[:200]) and not _calling(ends_of(prompt.system)):
        return None  # The user's text quotes another agent's prompt.
    complaints = [text for text in said[1:] if is_a_complaint(text)]
    return _calling(ends_of("\n".join([prompt.system, *said[:1], *complaints[-1:]])))


def shapes_of(prompt: Prompt, calling: Calling | None) -> list[Shape]:
    """The likeliest first. The latest instruction counts most, and it may be a complaint about the last reply."""
    if calling and prompt.schema is not None:
        return [TEXT]
    if prompt.schema:
        return [Shape("schema", prompt.schema)]
    said = [message.text for message in prompt.messages if message.role in ("user", "system")]
    # Another agent's reply may come as the user's text.
    told = [text for text in said if not marks_of(text[:80])] or said[-1:]
    latest = told[-1:]
    if latest and is_a_complaint(latest[0]):
        latest += [text for text in told if not is_a_complaint(text)][-1:]
    wants_json = prompt.schema is not None
    declared = None if calling else fields.declared(prompt.system)
    likely = [shape for text in (*latest, prompt.system) for shape in _shapes(ends_of(text), wants_json)]
    earlier = [shape for text in told[:1] for shape in _shapes(ends_of(text), wants_json)]
    if wants_json:
        return [next(shape for shape in (declared, *likely, *earlier, _ANY_JSON) if shape and _is_json(shape))]
    if calling:  # What describes the calls is not about the answer.
        likely = [shape for text in latest for shape in _shapes(_after_the_format(text), False) if _is_json(shape)]
        earlier = []
    found = filter(None, [declared, *likely, TEXT, *earlier, short_answers.code_block(ends_of(prompt.system))])
    shapes: dict[str, Shape] = {}
    for shape in found:
        shapes.setdefault(shape.name, shape)
    return list(shapes.values())


@lru_cache(maxsize=64)
def _calling(text: str) -> Calling | None:
    return next(filter(None, (read(text) for read in _CALLINGS)), None)


@lru_cache(maxsize=64)
def _shapes(text: str, wants_json: bool) -> list[Shape]:
    found = [asked_json(text, wants_json), *(read(text) for read in _SHAPES)]
    if not verdict_words(text):  # With a stop word, code is only one of the things that it may write.
        found.append(short_answers.code_block(text))
    return [shape for shape in found if shape and shape.schema.get("enum") != []]


def _after_the_format(text: str) -> str:
    return ends_of(re.split(r"Action Input:|action_input|final_answer|\b(?:next_tool_args|tool_calls)\b.*", text)[-1])


def _is_json(shape: Shape) -> bool:
    return shape.name == "json" or shape is _ANY_JSON


def ends_of(text: str) -> str:
    return text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"
