"""The scenario that a case is being turned into."""

from typing import Any

from scrimmage.spec import Map, is_null, to_node


class Draft:
    def __init__(self, given: Map) -> None:
        """`given` has the defaults, and the keys of the case that need no translation."""
        self.keys: dict[str, Any] = dict(given)
        self.warnings: list[str] = []
        self.obstacles: list[str] = []
        """Each keeps the test from being set up."""

    def add(self, key: str, items: list[Any]) -> None:
        """Puts them after those that the defaults give."""
        given = self.keys.get(key, [])
        if not isinstance(given, list):
            given = [given]
        self.keys[key] = [*given, *items]

    def map(self, key: str) -> dict[str, Any]:
        """A copy to change, since other files share the defaults. A value of another kind is left for the reader."""
        given = self.keys.get(key, {})
        if is_null(to_node(given)):
            given = {}
        if not isinstance(given, dict):
            return {}
        self.keys[key] = copy = dict(given)
        return copy

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
