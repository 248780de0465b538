"""What an import took from the modules that were there before it, and what it changed in them."""

from __future__ import annotations

import builtins
import sys
from functools import partial
from operator import is_
from types import CodeType

from .steps import MISSING, Step, namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

_IS_FUNCTION = 1
"""The flag of a code object that is neither a module's nor a class's."""
_BOOKKEEPING = {"__warningregistry__", "__main__", "argv"}


class Mentions:
    """The names in the code of an import. What it does not mention, it is unlikely to have used."""

    def __init__(self, modules: Iterable[CodeType]) -> None:
        self.anywhere: set[str] = set()
        self.at_import: set[str] = set()
        """Outside all functions."""
        self.looked_up: set[str] = set()
        """The texts that stand near a `sys.modules`."""
        codes = list(modules)
        for code in codes:
            self.anywhere.update(code.co_names)
            if not code.co_flags & _IS_FUNCTION:
                self.at_import.update(code.co_names)
            if "modules" in code.co_names:
                self.looked_up.update(text for text in code.co_consts if type(text) is str)
            codes += [inner for inner in code.co_consts if type(inner) is CodeType]
        self.anywhere.update(*(name.split(".") for name in self.anywhere if "." in name))


class Namespaces:
    """Keeps a copy of every module's names, and of `sys.modules`, as they were before the step."""

    def __init__(self, is_standard: Callable[[dict[str, Any]], bool]) -> None:
        self._is_standard = is_standard
        self._modules: dict[str, Any] = {}
        self._copies: dict[int, tuple[dict[str, Any], dict[str, Any]]] = {}
        self._classes: list[tuple[type, list[Any], list[str]]] = []
        self._copy_new()

    def record(self, step: Step, mentions: Mentions) -> None:
        step.modules = {name: module for name, module in sys.modules.items() if name not in self._modules}
        self._record_uses(step, mentions)
        self._record_changes(step, sys.modules, self._modules)
        for space, copy in self._copies.values():
            if len(space) != len(copy) or not all(map(is_, space.values(), copy.values())):
                self._record_changes(step, space, copy)
                copy.clear()
                copy.update(space)
        self._record_methods(step)
        self._copy_new()

    def _copy_new(self) -> None:
        self._modules = dict(sys.modules)
        for name, module in self._modules.items():
            space = namespace_of(module)
            if space is None or id(space) in self._copies or name == "__main__":
                continue
            self._copies[id(space)] = space, dict(space)
            for value in space.values():
                if issubclass(type(value), type) and vars(value).get("__module__") == name:
                    self._classes.append((value, list(vars(value).values()), list(vars(value))))

    def _record_uses(self, step: Step, mentions: Mentions) -> None:
        """A function counts wherever it is mentioned, and a setting only where that runs at the import."""
        step.bindings.add(vars(builtins), "__import__", builtins.__import__)
        for name in mentions.looked_up - self._modules.keys() - step.modules.keys():
            step.bindings.add(sys.modules, name, MISSING)
        parents = {name.rpartition(".")[0] for name in step.modules}
        for name, module in self._modules.items():
            is_used = name in parents or name == "builtins" or mentions.anywhere.issuperset(name.split("."))
            known = self._copies.get(id(namespace_of(module)))
            if not (is_used and known):
                continue
            step.bindings.add(sys.modules, name, module)
            space, copy = known
            for key in mentions.anywhere.intersection(copy) - _BOOKKEEPING:
                if callable(copy[key]) or (key in mentions.at_import and not key.startswith("_")):
                    step.bindings.add(space, key, copy[key])

    def _record_changes(self, step: Step, space: dict[str, Any], copy: dict[str, Any]) -> None:
        keys = [key for key, value in space.items() if value is not copy.get(key, MISSING)]
        keys += copy.keys() - space.keys()
        before = {key: copy.get(key, MISSING) for key in keys if key not in _BOOKKEEPING}
        after = {key: space.get(key, MISSING) for key in before}
        step.undo.append(partial(_bind, space, before))
        for key, value in before.items():
            if space is not sys.modules and self._is_standard(space) and not callable(value):
                # The standard library fills such a name when it is first needed, as it may have been in the run.
                step.redo.insert(0, partial(_bind_if, space, key, value, after.pop(key)))
            else:
                step.bindings.add(space, key, value)
                step.bindings.allow(space, key, after[key])
        step.redo.insert(0, partial(_bind, space, after))  # First, since the other effects may need the modules.

    def _record_methods(self, step: Step) -> None:
        """A method that an import replaces must be the old one until then."""
        for kind, values, names in self._classes:
            now = vars(kind)
            if all(map(is_, now.values(), values)):
                continue
            for name, value in zip(names, values):
                if hasattr(type(value), "__get__") and now.get(name, value) is not value:
                    step.undo.append(partial(type.__setattr__, kind, name, value))
                    step.redo.append(partial(type.__setattr__, kind, name, now[name]))
            values[:] = now.values()
            names[:] = now


def _bind(space: dict[str, Any], values: dict[str, Any]) -> None:
    space.update(values)
    for key in [key for key, value in values.items() if value is MISSING]:
        del space[key]


def _bind_if(space: dict[str, Any], key: str, before: object, after: object) -> None:
    if space.get(key, MISSING) is before:
        _bind(space, {key: after})
