"""Walks a JSON Schema, for the providers that take only a part of that language."""

from collections.abc import Iterator
from typing import Any

Path = tuple[str, ...]

_MAPS = ("properties", "$defs", "definitions")
_LISTS = ("anyOf", "any_of", "oneOf", "allOf", "prefixItems")


def subschemas(schema: Any, path: Path = ()) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The schema and each one inside it. A property's name is never taken for a keyword, and nor is an example."""
    if not isinstance(schema, dict):
        return
    yield path, schema
    for keyword in _MAPS:
        for name, inner in (schema.get(keyword) or {}).items():
            yield from subschemas(inner, (*path, keyword, name))
    for keyword in _LISTS:
        for place, inner in enumerate(schema.get(keyword) or ()):
            yield from subschemas(inner, (*path, keyword, str(place)))
    yield from subschemas(schema.get("items"), (*path, "items"))


def objects(schema: Any) -> Iterator[tuple[Path, dict[str, Any]]]:
    for path, inner in subschemas(schema):
        kind = inner.get("type")
        if kind == "object" or (isinstance(kind, list) and "object" in kind):
            yield path, inner


def first_open(schema: Any) -> Path | None:
    """An object that allows properties which it does not name."""
    return next((path for path, inner in objects(schema) if inner.get("additionalProperties") is not False), None)


def optional(schema: Any) -> Iterator[tuple[Path, str]]:
    """Each property that is not required, with the path of its object."""
    for path, inner in objects(schema):
        for name in inner.get("properties") or ():
            if name not in (inner.get("required") or ()):
                yield path, name


def cycle(schema: Any) -> list[str]:
    """The names of definitions that refer to one another in a ring, if any do."""
    from graphlib import CycleError, TopologicalSorter

    references: TopologicalSorter[str] = TopologicalSorter()
    for path, inner in subschemas(schema):
        if "$ref" in inner:
            is_definition = path[:1] in (("$defs",), ("definitions",))
            references.add("/".join(["#", *path[:2]]) if is_definition else "#", inner["$ref"])
    try:
        references.prepare()
    except CycleError as error:
        return [reference.removeprefix("#/$defs/").removeprefix("#/definitions/") for reference in error.args[1]]
    return []
