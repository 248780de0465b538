"""Values that fit a JSON Schema, for a reply whose shape a client dictates."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from scrimmage.wire.plain_values import plain_values
from scrimmage.wire.schema_branches import Branch, Document

Path = tuple[str | int, ...]

_MOST_DEPTH = 16
_MOST_TRIES = 20_000
_MOST_ITEMS = 200
_OTHERS = 12
"""How many other values of one part are tried, to make a whole that fits or that differs."""


class Slot(NamedTuple):
    """One place in a value."""

    path: Path
    schema: dict[str, Any]
    """With one `type`, and with its references and alternatives worked out."""
    nullable: bool = False

    @property
    def type(self) -> str:
        return str(self.schema["type"])


class Taste:
    """What a value had best be like. Whatever does not fit its schema is passed over."""

    def proposals(self, slot: Slot) -> Iterable[Any]:
        return ()

    def rank(self, slot: Slot) -> int:
        """Of the alternatives for one place, the lowest is tried first."""
        return 0

    def includes(self, slot: Slot, field: str) -> bool:
        """Whether to give a field of this object that may be left out."""
        return True

    def size(self, slot: Slot) -> int:
        """Of a list. One item shows the shape. Lists further in stay empty, as they tend to refer to others."""
        return 1 if len(slot.path) < 2 else 0


def example(schema: Any, taste: Taste | None = None) -> Any:
    """A small value that fits a JSON Schema, in standard spelling or Gemini's. It is {} if none is found."""
    document = Document(schema)
    return next(_Maker(document, taste or Taste()).values(document.root, (), frozenset()), {})


class _Maker:
    def __init__(self, document: Document, taste: Taste) -> None:
        self._document = document
        self._taste = taste
        self._tries = 0

    def values(self, schema: Any, path: Path, above: frozenset[str]) -> Iterator[Any]:
        """The best first. `above` are the references that have led here."""
        if len(path) > _MOST_DEPTH:
            return
        branches = self._document.branches(schema)
        nullable = any(branch.schema["type"] == "null" for branch in branches)

        def rank(branch: Branch) -> tuple[bool, bool, int]:
            slot = Slot(path, branch.schema, nullable)
            return bool(branch.references & above), slot.type == "null", self._taste.rank(slot)

        branches.sort(key=rank)
        is_alone = len(branches) == 1
        for branch in branches:
            slot = Slot(path, branch.schema, nullable)
            for value in chain(self._taste.proposals(slot), self._made(slot, branch, above)):
                self._tries += 1
                if self._tries > _MOST_TRIES:
                    return
                is_of_the_branch = is_alone or value is None or self._document.fits(value, branch.schema)
                if is_of_the_branch and self._document.fits(value, schema):
                    yield value

    def _made(self, slot: Slot, branch: Branch, above: frozenset[str]) -> Iterator[Any]:
        recurs = bool(branch.references & above)  # Then it has only what it must, so that it ends.
        above |= branch.references
        if "enum" in slot.schema:
            return iter(list(slot.schema["enum"]))
        if slot.type == "object":
            return self._objects(slot, above, recurs)
        if slot.type == "array":
            return self._lists(slot, above, recurs)
        return plain_values(slot.schema)

    def _objects(self, slot: Slot, above: frozenset[str], recurs: bool) -> Iterator[dict[str, Any]]:
        fields = slot.schema.get("properties", {})
        required = slot.schema.get("required", [])
        extra = slot.schema.get("additionalProperties", True)
        whole = {}
        others = {}
        for name in dict.fromkeys([*fields, *required]):
            path = (*slot.path, name)
            if name in required or (not recurs and self._taste.includes(slot, name)):
                others[name] = self.values(fields.get(name, extra), path, above)
                for value in islice(others[name], 1):
                    whole[name] = value
                if name in required and name not in whole:
                    return
        for name in [*fields, *(f"key{number}" for number in range(1, _OTHERS))]:
            if len(whole) < slot.schema.get("minProperties", 0) and name not in whole:
                for value in islice(self.values(fields.get(name, extra), (*slot.path, name), above), 1):
                    whole[name] = value
        yield whole
        if whole.keys() - set(required):
            yield {name: value for name, value in whole.items() if name in required}
        for name, values in others.items():
            for value in islice(values, _OTHERS):
                yield whole | {name: value}

    def _lists(self, slot: Slot, above: frozenset[str], recurs: bool) -> Iterator[list[Any]]:
        schema = slot.schema
        fixed = schema.get("prefixItems", [])
        least = schema.get("minItems", 0)
        wanted = max(least, len(fixed), 0 if recurs else self._taste.size(slot))
        most = min(schema.get("maxItems", _MOST_ITEMS), _MOST_ITEMS)
        items: list[Any] = []
        for place in range(min(wanted + _OTHERS, most)):
            if place >= wanted:
                yield list(items)
            inner = fixed[place] if place < len(fixed) else schema.get("items", True)
            if place == len(fixed) and "contains" in schema:
                inner = {"allOf": [inner, schema["contains"]]}
            values = islice(self.values(inner, (*slot.path, place), above), _MOST_ITEMS)
            if schema.get("uniqueItems"):
                values = islice((value for value in values if value not in items), 1)
            items += islice(values, 1)
            if len(items) == place:
                break
        yield items
