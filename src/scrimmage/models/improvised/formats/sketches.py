"""Reads the JSON in a prompt, which is often only a sketch: `{"done": boolean, "next": "ann" or "bob"}`."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from scrimmage.models.improvised.formats.annotations import UNREADABLE, type_schema
from scrimmage.models.improvised.formats.format import record
from scrimmage.models.improvised.mentions import items

_QUOTED = r""""(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*'(?!\w)"""
_BRACKET = re.compile(rf"{_QUOTED}|[\[\]{{}}]")
_KEY = re.compile(r"""(?:[\s,.…]|(?://|#).*)*["']?(?P<name>\w[\w -]*)["']?\??\s*:\s*""")
_HINT = re.compile(rf"(?:{_QUOTED}|\([^()\n]*\)|<[^<>\n]*>|\[[^\[\]\n]*\]|(?://|#).*|[^,\n\]}}])*(?:, *(?://|#).*)?")
_TRUTH = re.compile(
    r"(?:bool(?:ean)?\b.*|(?:true|false)(?: ?(?:/|\||or) ?(?:true|false).*| if .*)?|whether .*)", re.IGNORECASE
)
_NUMBER = re.compile(
    r"(?:an? )?(?:int(?:eger)?|number|float)\b(?! of).*|-?\d+(?:\.\d+)?(?: ?(?:-|to) ?[\d.]+)?"
    r"|(?:\w+ ){0,3}(?:between|from) \d[\d.]* (?:and|to) \d.*",
    re.IGNORECASE,
)
_MOST_DEPTH = 8


def bracketed(text: str) -> Iterator[tuple[int, str]]:
    """Each outermost pair of brackets, with where it starts."""
    position = 0
    ends: dict[int, int] = {}
    while opening := re.compile(r"[\[{]").search(text, position):
        start = opening.start()
        if start not in ends:
            ends |= _ends(text, start)
        position = ends[start] or start + 1
        if ends[start]:
            yield start, text[start:position]


def _ends(text: str, start: int) -> dict[int, int]:
    """Where this bracket closes, and those inside it. 0 is for one that never does."""
    ends = {}
    still_open = []
    for found in _BRACKET.finditer(text, start):
        if found[0] in ("[", "{"):
            still_open.append(found.start())
        elif found[0] in ("]", "}"):
            ends[still_open.pop()] = found.end()
            if not still_open:
                break
    return ends | dict.fromkeys(still_open, 0)


def literal(text: str) -> Any:
    """In the spelling of JSON or of Python. None if it is neither."""
    for spelling in (text, text.replace("{{", "{").replace("}}", "}")):
        with suppress(*UNREADABLE):
            return json.loads(spelling)
        with suppress(*UNREADABLE):
            return json.loads(json.dumps(ast.literal_eval(spelling.replace("\\", "\\\\"))))
    return None


def literal_after(label: str, text: str) -> Any:
    """What stands in brackets right after a pattern."""
    found = re.search(rf"(?:{label})\s*(?=[{{\[])", text)
    if found is None:
        return None
    return literal(text[found.end() : _ends(text, found.end())[found.end()]])


def sketched(text: str, in_prose: bool = False) -> dict[str, Any]:
    """The schema of values that are like this one. In prose, a comma does not end it."""
    if in_prose and not text.startswith(("{", "[")):
        return hinted(text)
    if text.startswith("{{"):
        text = text.replace("{{", "{").replace("}}", "}")
    return _value(text, 0, 0)[0]


def hinted(hint: str) -> dict[str, Any]:
    """The schema of one value, from the words that stand in its place."""
    head = re.split(r"\s+(?://|#)", hint)[0].strip().rstrip(",")
    bare = head.strip("\"'<>[]{} ")
    described = {"description": hint.strip()}
    if _TRUTH.fullmatch(bare):
        return {"type": "boolean"}
    is_quoted = head.startswith(("'", '"'))
    if _NUMBER.fullmatch(bare) and not (is_quoted and bare.isdigit()):
        return described | {"type": "number" if re.search(r"float|\d\.\d|0 and 1\b", bare) else "integer"}
    if options := _alternatives(head, bare):
        return {"enum": options}
    if not is_quoted and re.match(r"(?:an? )?(?:list|array) of\b|\w+\[\]", head, re.IGNORECASE):
        return {"type": "array", "items": {"type": "string"}}
    if is_quoted:
        return described | {"type": "string", "examples": [bare]}
    return described | (type_schema(head) or {"type": "string"})


def _alternatives(head: str, bare: str) -> list[str]:
    if re.fullmatch(rf"(?:{_QUOTED})(?:\s*(?:\||/|or)\s*(?:{_QUOTED}))+", head):
        return items(head)
    if re.fullmatch(r"[\w-]+(?:(?: ?[|/] ?|,? or |, (?=.* or ))[\w-]+)+", bare) and not type_schema(bare.split()[0]):
        return re.split(r" ?[|/] ?|,? or |, ", bare)
    return []


def _value(text: str, start: int, depth: int) -> tuple[dict[str, Any], int]:
    opening = text[start : start + 1]
    if opening not in ("{", "["):
        hint = _HINT.match(text, start)
        assert hint
        return hinted(hint[0]), hint.end()
    end = _ends(text, start)[start] or len(text)
    inside = text[start + 1 : end - 1].strip()
    if depth > _MOST_DEPTH:
        return {}, end
    if opening == "[" and " or " in inside and (options := _alternatives("", inside)):  # It is a blank to fill in.
        return {"enum": options}, end
    if opening == "[":
        return {"type": "array", "items": _value(inside, 0, depth + 1)[0]}, end
    fields = {}
    position = 0
    while key := _KEY.match(inside, position):
        fields[key["name"]], position = _value(inside, key.end(), depth + 1)
    return record(fields), end
