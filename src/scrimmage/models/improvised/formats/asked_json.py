"""JSON that only the prompt asks for: by a schema, by an example, or by naming its keys."""

import re
from itertools import islice
from typing import Any

from scrimmage.models.improvised.formats.format import Shape, record
from scrimmage.models.improvised.formats.sketches import bracketed, hinted, literal, sketched
from scrimmage.models.improvised.mentions import items, sentences
from scrimmage.models.improvised.prose import marks_of
from scrimmage.wire.writing import json_text

_ASKS = re.compile(
    r"\b(?:respond|reply|answer|return|output|produce|provide|give|format|formatted|response|conform|convert)\w*\b"
    r"[^.\n]{0,120}(?:\bjson\b|\bschema\b|\blist of strings\b|\bformat:\s*[\[{])"
    r"|\bjson\b[^.\n]{0,40}\b(?:format|only)\b"
    r"|\bexamples?:(?s:.{0,300}?)\b(?:response|output|answer):\s*\{",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(
    r"\b(?:json|format|schema|structure|shape|form|like|example|respon\w+|reply|return|output)\b", re.IGNORECASE
)
_NEAR = 200
_MOST_CUES = 5
_KEYS = re.compile(r"\b(?:keys?|fields?|properties)\b", re.IGNORECASE)
_KEY_LINE = re.compile(r"""^[ \t]*(?:[-*]|\d+\.)? *["'`*]*(\w+)["'`*]*(?: \((\w+)\))? *[:-] +(.+)""")
_A_LIST = re.compile(r"\bjson (?:list|array)\b|\b(?:list|array) of strings\b", re.IGNORECASE)


def asked_json(text: str, is_wanted: bool = False) -> Shape | None:
    """`is_wanted` where the request has switched JSON on."""
    asked = _ASKS.search(text)
    if not (asked or is_wanted):
        return None
    start = asked.start() if asked else 0
    # What the model itself wrote earlier is data.
    shown = [(at, span) for at, span in bracketed(text) if not marks_of(span) and re.search(r"[\"':]", span)]
    introduced = [span for at, span in shown if at >= start and _INTRODUCES.search(text, max(at - _NEAR, 0), at)]
    schemas = [schema for _, span in shown if (schema := _as_a_schema(literal(span)))]
    sketches = [schema for span in introduced if _says_something(schema := sketched(span))]
    objects = [sketch for sketch in sketches if sketch.get("items", sketch)["type"] == "object"]
    candidates = [*reversed(schemas), *objects, _named_keys(text[start:]), *sketches]
    if _A_LIST.search(text):
        candidates.append({"type": "array", "items": {"type": "string"}})
    found = next(filter(None, candidates), None)
    if found is None:
        return None
    return Shape("json", found, fenced) if _wants_a_fence(text) and not is_wanted else Shape("json", found)


def fenced(value: Any) -> str:
    return f"```json\n{json_text(value)}\n```"


def _wants_a_fence(text: str) -> bool:
    said = list(sentences(text, r"```json(?=.)|\bcode (?:block|snippet|fence)"))
    return bool(said) and not any(re.search(r"\b(not|no|never|without|don't)\b", one, re.IGNORECASE) for one in said)


def _as_a_schema(value: Any) -> Any:
    if not isinstance(value, dict):
        return None
    if isinstance(value.get("properties"), dict) or (value.get("type") == "array" and "items" in value):
        return value
    return _as_a_schema(value.get("json_schema") or value.get("schema"))  # As a request's response format has it.


def _says_something(sketch: dict[str, Any]) -> bool:
    inner = sketch.get("items", sketch)
    return bool(inner.get("properties") or inner.get("examples"))


def _named_keys(text: str) -> dict[str, Any] | None:
    """As in `with the keys "a" and "b"`, or in a line for each."""
    for cue in islice(_KEYS.finditer(text), _MOST_CUES):
        rest, *lines = text[cue.end() :].split("\n")
        fields = {}
        for line in filter(str.strip, lines):
            key = _KEY_LINE.match(line)
            if key is None:
                break
            fields[key[1]] = hinted(f"{key[2]} # {key[3]}" if key[2] else key[3])
        sentence = text[: cue.start()].rpartition("\n")[2].rpartition(". ")[2] + rest.partition(". ")[0]
        names = items(sentence) if re.search("[\"'`]", sentence) else items(rest.strip(": ").replace(" and ", ", "))
        if not fields:
            fields = {name: _beside(name, sentence) for name in names if re.fullmatch(r"\w+", name)}
        if fields:
            return record(fields)
    return None


def _beside(name: str, sentence: str) -> dict[str, Any]:
    """As in `"score" (an integer)`."""
    said = re.search(rf"{name}\W? \(([^)]*)\)", sentence)
    return hinted(said[1]) if said else {"type": "string"}
