"""Reads a JSON Schema as a list of simple alternatives, each of one type."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import unquote

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_TELLING = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "prefixItems", "minItems"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
"""The keywords that give away a type which is not stated."""
_MAPS = ("properties", "patternProperties", "$defs", "definitions", "defs")
_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_SCHEMAS = ("items", "additionalProperties", "contains", "not", "if", "then", "else", "propertyNames")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_KINDS: dict[str, Any] = {"enum": list, "required": list, "description": str, "title": str, "format": str, "$ref": str}
_MOST_BRANCHES = 40
_MOST_NESTING = 12


class Branch(NamedTuple):
    schema: dict[str, Any]
    references: frozenset[str]


class Document:
    def __init__(self, schema: Any) -> None:
        from jsonschema import Draft202012Validator
        from referencing import Registry

        self.root = _standard(schema if isinstance(schema, dict) and schema else {"type": "object"})
        # With a registry of its own, it never fetches a reference.
        self._validator = Draft202012Validator(self.root, registry=Registry())

    def fits(self, value: Any, schema: Any) -> bool:
        try:
            return bool(self._validator.evolve(schema=schema).is_valid(value))
        except Exception:  # A schema that makes no sense forbids nothing.
            return True

    def branches(self, schema: Any) -> list[Branch]:
        return list(islice(self._branches({}, [schema], frozenset(), 0), _MOST_BRANCHES))

    def _branches(self, flat: dict[str, Any], rest: list[Any], seen: frozenset[str], depth: int) -> Iterator[Branch]:
        """The ways to fit both `flat` and all of `rest`."""
        if not rest:
            yield from (Branch(flat | {"type": kind}, seen) for kind in _types(flat))
            return
        schema, *rest = rest
        if schema is False or depth > _MOST_NESTING:
            return
        own = dict(schema) if isinstance(schema, dict) else {}
        rest += own.pop("allOf", [])
        if reference := own.pop("$ref", None):
            if reference not in seen:
                rest.append(self._target(reference))
            seen |= {reference}
        if "anyOf" in own and "oneOf" in own:
            rest.append({"oneOf": own.pop("oneOf")})
        alternatives = own.pop("anyOf", None) or own.pop("oneOf", None)
        flat = _both(flat, own)
        if not alternatives:
            yield from self._branches(flat, rest, seen, depth)
        for alternative in alternatives or ():
            yield from self._branches(flat, [alternative, *rest], seen, depth + 1)

    def _target(self, reference: str) -> Any:
        target = self.root
        for part in unquote(reference).split("/")[1:]:
            if isinstance(target, list):
                target = {str(place): item for place, item in enumerate(target)}
            key = part.replace("~1", "/").replace("~0", "~")
            target = target.get(key) if isinstance(target, dict) else None
        return _standard(target)


def _types(flat: dict[str, Any]) -> list[str]:
    if "type" in flat:
        return list(flat["type"])
    if flat.get("enum"):
        return list(dict.fromkeys(_TYPES.get(type(value), "null") for value in flat["enum"]))
    return [kind for kind, keys in _TELLING.items() if flat.keys() & keys][:1] or ["string"]


def _both(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Near enough to what fits both that some of its values do."""
    both = second | first
    for key in first.keys() & second.keys():
        ours, theirs = first[key], second[key]
        if key == "properties":
            both[key] = ours | theirs | {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        elif key == "items":
            both[key] = {"allOf": [ours, theirs]}
        elif key == "required":
            both[key] = ours + theirs
        elif key == "type":
            both[key] = [kind for kind in ours if kind in theirs] or ["integer"]
        elif key in _COUNTS or key in _TELLING["number"]:
            both[key] = min(ours, theirs) if "max" in key.lower() else max(ours, theirs)
    return both


def _standard(schema: Any) -> Any:
    """In the spelling of the current draft, from Gemini's or an older one. Keywords that make no sense are left out."""
    if not isinstance(schema, dict):
        return schema is not False
    given = {re.sub("_([a-z])", lambda found: found[1].upper(), key): value for key, value in schema.items()}
    if "ref" in given:
        given["$ref"] = given.pop("ref")
    if isinstance(given.get("items"), list):
        given["prefixItems"] = given.pop("items")
    if "const" in given:
        given["enum"] = [given.pop("const")]
    for bound in ("Minimum", "Maximum"):
        if given.get(f"exclusive{bound}") is True:
            given[f"exclusive{bound}"] = given.pop(bound.lower(), None)
    read = {key: _keyword(key, value) for key, value in given.items()}
    read = {key: value for key, value in read.items() if value is not None}
    if read.get("nullable") is True and "type" in read:
        read["type"].append("null")
    return read


def _keyword(key: str, value: Any) -> Any:
    if key in _MAPS:
        return {name: _standard(inner) for name, inner in value.items()} if isinstance(value, dict) else None
    if key in _LISTS:
        return list(map(_standard, value)) if isinstance(value, list) and value else None
    if key in _SCHEMAS:
        return _standard(value)
    if key in _COUNTS:  # Gemini's clients send them as text.
        return int(float(value)) if re.fullmatch(r"[0-9]{1,18}(\.0)?", str(value)) else None
    if key in _TELLING["number"]:
        return value if type(value) in (int, float) else None
    if key == "type":
        kinds = [str(kind).lower() for kind in (value if isinstance(value, list) else [value])]
        return [kind for kind in kinds if kind == "null" or kind in _TYPES.values()] or None
    if key == "pattern":
        return _readable(value)
    if key == "required" and isinstance(value, list):
        return [name for name in value if isinstance(name, str)]
    if key in ("$schema", "$id") or not isinstance(value, _KINDS.get(key, object)):
        return None
    return value


def _readable(pattern: Any) -> str | None:
    """Python lacks the Unicode classes and the named groups of other languages."""
    try:
        spelt = re.sub(r"\(\?<(?=\w)", "(?P<", re.sub(r"\\p\{\w+\}", r"\\w", pattern))
        re.compile(spelt)
    except (re.error, TypeError, OverflowError):
        return None
    return spelt
