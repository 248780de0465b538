"""The rules by name. A rule's signature is the shape of its settings, and its docstring is its help."""

import inspect
import os
from collections.abc import Callable, Collection
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from msgspec import NODEFAULT, defstruct
from msgspec.structs import asdict

from scrimmage.checks import rules
from scrimmage.history import History, Verdict
from scrimmage.spec import Named, PythonName, Spec

Function = Callable[..., Verdict | None]
F = TypeVar("F", bound=Function)

_rules: dict[str, Function] = {}
_always: dict[str, Function] = {}

_WITH_ALWAYS_ON_RULES = ("faults_fired", "hygiene", "provider_accepts", "script")
"""The modules that every run needs. The others are imported only for a scenario that names a rule."""


def rule(function: F) -> F:
    """Offers a rule to scenarios. Its first setting may be written bare, as in `max_rework: 3`."""
    _rules[function.__name__] = function
    return function


def always(function: F) -> F:
    """A rule that judges every run. It returns None for a run that it has nothing to say about."""
    _always[function.__name__] = function
    return rule(function)


@cache
def all_rules() -> dict[str, Function]:
    for file in sorted(os.listdir(rules.__path__[0])):
        if file.endswith(".py") and not file.startswith("_"):
            import_module(f"{rules.__name__}.{file.removesuffix('.py')}")
    return _rules


@cache
def always_on() -> dict[str, Function]:
    for module in _WITH_ALWAYS_ON_RULES:
        import_module(f"{rules.__name__}.{module}")
    return dict(sorted(_always.items()))


class PythonRule(Spec, frozen=True):
    """A rule of your own: FILE.py:FUNCTION, from History to Verdict. The check takes the function's name."""

    shorthand = "function"

    function: PythonName


class Rule(Named, frozen=True):
    """One entry of a scenario's `rules`."""

    noun = "rule"

    @classmethod
    def choices(cls) -> Collection[str]:
        return sorted([*all_rules(), "python"])

    @classmethod
    def shape(cls, name: str) -> type[Spec]:
        return PythonRule if name == "python" else _shape(name)

    @property
    def check(self) -> str:
        """The name under which it is reported."""
        if self.name == "python":
            return str(self.settings.function.rpartition(":")[2])
        return self.name

    def apply(self, history: History) -> Verdict | None:
        function = all_rules()[self.name]
        if isinstance(self.settings, _Arguments):
            return function(history, **asdict(self.settings))
        return function(history, self.settings)


class _Arguments(Spec, frozen=True):
    """Base of the shapes that are made from signatures."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self).__name__, asdict(self))  # Pickle cannot find a made class by its name.


def _rebuild(name: str, values: dict[str, Any]) -> Any:
    return _shape(name)(**values)


@cache
def _shape(name: str) -> Any:
    """A rule whose only setting is a `Spec` has that shape. Otherwise each parameter is a key."""
    function = all_rules()[name]
    _, *settings = inspect.signature(function).parameters.values()
    if len(settings) == 1 and type(settings[0].annotation) is type(Spec):
        return settings[0].annotation
    shorthand = settings[0].name.rstrip("_") if settings else None
    namespace = {"shorthand": shorthand, "__doc__": function.__doc__}
    return defstruct(name, map(_field, settings), bases=(_Arguments,), frozen=True, namespace=namespace)


def _field(setting: inspect.Parameter) -> tuple[str, Any, Any]:
    if setting.default is setting.empty:
        return setting.name, setting.annotation, NODEFAULT
    return setting.name, setting.annotation, setting.default
