"""Answers that are made of named fields: between markers, between tags, or each in a labelled line."""

import re
from functools import partial
from itertools import islice
from typing import Any

from scrimmage.models.improvised.formats.annotations import type_schema
from scrimmage.models.improvised.formats.format import Shape, record
from scrimmage.models.improvised.formats.sketches import hinted, literal_after
from scrimmage.models.improvised.mentions import sentences
from scrimmage.models.improvised.prose import marks_of
from scrimmage.wire.writing import json_text

_DECLARED = re.compile(r"^\d+\. `(?P<name>\w+)` \((?P<type>.*?)\)(?::(?P<about>.*))?$", re.MULTILINE)
_TAG = r"<([A-Za-z][\w-]*)>"
_PUT_IN = re.compile(
    r"\b(?:write|put|wrap|enclose|provide|give|return|output|respond|reply|answer|place|think)\b"
    r".{0,100}\b(?:in|inside|within|between|using|with)\b.{0,60}<",
    re.IGNORECASE,
)
_TEMPLATE = re.compile(
    r"\b(?:respon\w+|reply|answer|output|use|follow|return)\b[^.\n]{0,60}\b(?:format|template|structure)\b"
    r"[^.\n]{0,40}[:.]\s*\n(?:```\w*\n)?",
    re.IGNORECASE,
)
_MOST_TEMPLATES = 5
_ELEMENT = re.compile(rf"\s*{_TAG}(.*?)</\1>", re.DOTALL)
_LABELLED = re.compile(r"\s*((?:\*\*)?[A-Z][\w ]{0,30}(?:\*\*)?:(?:\*\*)?) +(\S.*)")


def declared(text: str) -> Shape | None:
    """A prompt that lists its output fields with their types, as DSPy's do."""
    _, heading, rest = text.partition("Your output fields are:\n")
    if not heading:
        return None
    fields: dict[str, Any] = {}
    for field in _DECLARED.finditer(rest.partition("In adhering")[0]):
        name = field["name"]
        noted = literal_after(rf"\{{{name}\}}.*?JSON schema:", rest)
        stated = type_schema(field["type"]) | {"description": field["about"] or ""}
        fields[name] = noted if noted and isinstance(noted, dict) else stated
    definitions = {name: one for field in fields.values() for name, one in field.get("$defs", {}).items()}
    schema = record(fields) | {"$defs": definitions}
    if "[[ ## completed ## ]]" in rest and "Outputs will be a JSON object" not in rest:
        return Shape("markers", schema, _between_markers)
    if any(f"<{name}>" in rest for name in fields):
        return Shape("xml", schema, _between_tags)
    return Shape("json", schema)


def tagged(text: str) -> Shape | None:
    fields = {}
    for template in islice(_TEMPLATE.finditer(text), _MOST_TEMPLATES):
        position = template.end()
        while element := _ELEMENT.match(text, position):
            fields[element[1]] = _element(element[2])
            position = element.end()
    for sentence in sentences(text, r"\btags?\b|></|\.\.\.</"):
        if _PUT_IN.search(sentence) and not re.search(r"\b(provided|given|based on|code)\b", sentence):
            names = [name for name in re.findall(_TAG, sentence) if not _holds_data(name, text)]
            fields |= {name: {"type": "string"} for name in names if name not in fields}
    return Shape("xml", record(fields), _between_tags) if fields else None


def labelled(text: str) -> Shape | None:
    for template in islice(_TEMPLATE.finditer(text), _MOST_TEMPLATES):
        fields = {}
        position = template.end()
        while line := _LABELLED.match(text, position):
            fields[line[1]] = hinted(line[2])
            position = line.end()
        labels = list(fields)
        begun = text.rstrip().rpartition("\n")[2]
        if begun in labels:  # The prompt ends where the reply is to go on.
            rest = {label: fields[label] for label in labels[labels.index(begun) :]}
            return Shape("labels", record(rest), partial(_going_on, begun))
        if fields:
            return Shape("labels", record(fields), _in_lines)
    return None


def _between_markers(value: dict[str, Any]) -> str:
    fields = [f"[[ ## {name} ## ]]\n{_spelt(inner)}" for name, inner in value.items()]
    return "\n\n".join([*fields, "[[ ## completed ## ]]"])


def _between_tags(value: dict[str, Any]) -> str:
    return "\n".join(f"<{name}>{_spelt(inner)}</{name}>" for name, inner in value.items())


def _in_lines(value: dict[str, Any]) -> str:
    return "\n".join(f"{label} {_spelt(inner)}" for label, inner in value.items())


def _going_on(label: str, value: dict[str, Any]) -> str:
    return _in_lines(value).removeprefix(f"{label} ")


def _spelt(value: Any) -> str:
    if isinstance(value, dict) and value.keys() == {"<>"}:
        return _between_tags(value["<>"])
    return str(value) if isinstance(value, bool) else json_text(value)


def _element(content: str) -> dict[str, Any]:
    """The key `<>` stands for the elements inside one."""
    inner = {name: _element(text) for name, text in _ELEMENT.findall(content)}
    return record({"<>": record(inner)}) if inner else hinted(content.strip())


def _holds_data(name: str, text: str) -> bool:
    contents = re.findall(rf"^<{name}>(.*?)</{name}>", text, re.DOTALL | re.MULTILINE)
    return any(marks_of(content) or len(content) > 200 for content in contents)
