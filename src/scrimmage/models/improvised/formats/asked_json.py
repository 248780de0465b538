"""JSON that only the prompt asks for: by a schema, by an example, or by naming its keys."""

import re
from itertools import islice
from typing import Any

from scrimmage.models.improvised.formats.format import Shape, record
from scrimmage.models.improvised.formats.sketches import bracketed, hinted, literal, sketched
from scrimmage.models.improvised.mentions import items, sentences
from scrimmage.models.improvised.prose import marks_of
from scrimmage.wire.writing import json_text

Schema = dict[str, Any]

_REPLYING = r"\b(?:respon[ds]|reply|answer|return|output|produce|generate|provide|give|format|conform|convert)\w*\b"
_ASKS = re.compile(
    rf"{_REPLYING}[^.\n]{{0,120}}(?:\bjson\b|\blist of strings\b|\b(?:format|schema):\s*(?:```\w*\s*)?[\[{{])"
    r"|\bjson\b[^.\n]{0,40}\b(?:format|only)\b"
    r"|\bexamples?:(?s:.{0,300}?)\b(?:response|output|answer):\s*\{",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(
    r"\b(?:json|format|schema|structure|shape|form|like|examples?|respon\w+|reply|return|output)\b", re.IGNORECASE
)
_SUBSCRIPT = re.compile(r"(?<=\w)\[")
_NEAR = 200
_MOST_CUES = 5
_KEYS = re.compile(r"\b(?:keys?|fields?|properties)\b", re.IGNORECASE)
_KEY_LINE = re.compile(r"""^[ \t]*(?:[-*]|\d+\.)? ?["'`*]*(\w+)["'`*]*(?: \((\w+)\))? *[:-] +(.+)""")
_A_LIST = re.compile(r"\bjson (?:list|array)\b|\b(?:list|array) of strings\b", re.IGNORECASE)


def asked_json(text: str, is_wanted: bool = False) -> Shape | None:
    """`is_wanted` where the request has switched JSON on."""
    asked = _ASKS.search(text)
    if not (asked or is_wanted):
        return None
    found = next(filter(None, _candidates(text, asked.start() if asked else 0)), None)
    if found is None:
        return None
    return Shape("json", found, fenced) if _wants_a_fence(text) and not is_wanted else Shape("json", found)


def fenced(value: Any) -> str:
    return f"```json\n{json_text(value)}\n```"


def _candidates(text: str, asked_at: int) -> list[Schema | None]:
    """The most trusted first."""
    # What the model itself wrote earlier is data.
    shown = {at: span for at, span in bracketed(text) if not marks_of(span) and re.search(r"[\"':]", span)}
    shown = {at: span for at, span in shown.items() if not _SUBSCRIPT.match(text, at)}
    schemas = [_as_a_schema(literal(span)) for span in shown.values()]
    introduced = {at: sketched(span) for at, span in shown.items() if _INTRODUCES.search(text, max(at - _NEAR, 0), at)}
    objects = {at: sketch for at, sketch in introduced.items() if sketch.get("items", sketch).get("properties")}
    lists = [sketch for at, sketch in introduced.items() if at >= asked_at and "examples" in sketch.get("items", ())]
    described = objects | _key_lines(text, asked_at)
    request = text[asked_at:]
    return [
        *reversed(schemas),
        *(described[at] for at in sorted(described) if at >= asked_at),
        *(sketch for sketch in objects.values() if all(f'"{key}"' in request for key in sketch.get("required", "?"))),
        _keys_in_a_sentence(request),
        *lists,
        {"type": "array", "items": {"type": "string"}} if _A_LIST.search(text) else None,
    ]


def _wants_a_fence(text: str) -> bool:
    said = list(sentences(text, r"```json(?=.)|\bcode (?:block|snippet|fence)"))
    return bool(said) and not any(re.search(r"\b(not|no|never|without|don't)\b", one, re.IGNORECASE) for one in said)


def _as_a_schema(value: Any) -> Schema | None:
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("properties"), dict) or (value.get("type") == "array" and "items" in value):
        return value
    return _as_a_schema(value.get("json_schema") or value.get("schema"))  # As a request's response format has it.


def _key_lines(text: str, start: int) -> dict[int, Schema]:
    """Lists with a line for each key, by where they are."""
    found = {}
    for cue in islice(_KEYS.finditer(text, start), _MOST_CUES):
        heading, *lines = text[cue.end() :].split("\n")
        fields = {}
        for line in filter(str.strip, lines):
            key = _KEY_LINE.match(line)
            if key is None:
                break
            fields[key[1]] = hinted(f"{key[2]} # {key[3]}") if key[2] else sketched(key[3], in_prose=True)
        if fields and heading.rstrip("* ").endswith(":"):
            found[cue.start()] = record(fields)
    return found


def _keys_in_a_sentence(text: str) -> Schema | None:
    """As in `with the keys "title" and "pages" (an integer)`."""
    for sentence in islice(sentences(text, _KEYS.pattern), _MOST_CUES):
        if not re.search(r"(?<!\w)[\"'`]", sentence):
            sentence = _KEYS.split(sentence)[-1].strip(": ").replace(" and ", ", ")
        names = [name for name in items(sentence) if re.fullmatch(r"\w+", name)]
        if names:
            return record({name: _beside(name, sentence) for name in names})
    return None


def _beside(name: str, sentence: str) -> Schema:
    said = re.search(rf"{name}\W?(?: \(|,? (?:which is|containing|holding|with|as) )([^)]*)", sentence)
    return hinted(said[1]) if said else {"type": "string"}
