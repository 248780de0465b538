"""One import that was done ahead of time: what it relied on, and what it changed."""

from __future__ import annotations

import sys
from operator import is_
from types import ModuleType

from . import generators

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    class Condition(Protocol):
        def check(self) -> None:
            """Raises `Unfit` unless it holds."""


MISSING: Any = object()


class Unfit(BaseException):
    """An import cannot be done ahead of time. It is no `Exception`, so that the package does not catch it."""

    def __init__(self, package: str, reason: str) -> None:
        self.package = package
        """Empty if no one package is to blame."""
        self.reason = reason


class Step:
    """An import by the user's code, or by a package long after its own import, with all the imports that it set off."""

    def __init__(self, number: int, name: str, by_user: bool) -> None:
        self.number = number
        """Its place among the imports that the first run noted."""
        self.name = name
        self.by_user = by_user
        self.modules: dict[str, ModuleType] = {}
        self.facts: list[Condition] = []
        self.bindings = Bindings()
        self.undo: list[Callable[[], object]] = []
        self.redo: list[Callable[[], object]] = []
        self.is_standard = False
        """Whether it loads nothing but the standard library."""

    def take(self) -> None:
        """Does what the import did. Raises `Unfit` if it might have done something else here and now."""
        for fact in self.facts:
            fact.check()
        if name := self.bindings.changed():
            raise Unfit("", f"may use {name}, which the program has changed by then")
        for effect in self.redo:
            effect()
        generators.seed_the_new()


class Bindings:
    """Names in modules, each with the very object that it must stand for."""

    def __init__(self) -> None:
        self._spaces: list[dict[str, Any]] = []
        self._names: list[str] = []
        self._values: list[object] = []
        self._others: dict[tuple[int, str], object] = {}

    def allow(self, space: dict[str, Any], name: str, other: object) -> None:
        """For what the import binds itself. A lazy package binds the same when the program asks for it first."""
        self._others[id(space), name] = other

    def add(self, space: dict[str, Any], name: str, value: object) -> None:
        self._spaces.append(space)
        self._names.append(name)
        self._values.append(value)

    def changed(self) -> str | None:
        now = list(map(dict.get, self._spaces, self._names, [MISSING] * len(self._names)))
        if all(map(is_, now, self._values)):
            return None
        for space, name, value, found in zip(self._spaces, self._names, self._values, now):
            if found is not value and not _is_like(found, value, self._others.get((id(space), name), value)):
                return f"sys.modules[{name!r}]" if space is sys.modules else f"{space.get('__name__')}.{name}"
        return None


def _is_like(found: object, *values: object) -> bool:
    is_plain = type(found) in (str, int, float)
    return any(found is value or (is_plain and type(value) is type(found) and value == found) for value in values)


def namespace_of(module: object) -> dict[str, Any] | None:
    """Without waking a lazy module. None for the other objects that some packages put into `sys.modules`."""
    if issubclass(type(module), ModuleType):
        space: dict[str, Any] = object.__getattribute__(module, "__dict__")
        return space
    return None
