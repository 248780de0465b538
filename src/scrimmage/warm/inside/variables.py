"""Sees which variables and arguments an import reads, and which variables it sets."""

from __future__ import annotations

import os
import sys
from functools import partial
from weakref import ref

from . import facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator
    from typing import Any

    from .witness import Witness


class _Listed(str):
    """A name that came from going through all variables. While it lives, somebody has kept a copy of them."""


def watch_variables(witness: Witness, per_run: Collection[str]) -> None:
    """Those `per_run` count only if they are asked for or kept."""
    plain: Any = type(os.environ)
    written: set[str] = set()
    listed: list[tuple[ref[_Listed], list[str]]] = []

    def ask(name: Any) -> None:
        if not witness.is_on or isinstance(name, _Listed) or os.fsdecode(name) in written:
            return
        if name in per_run:
            witness.refuse(f"reads the variable {name}, and that is not the same in every run")
        witness.read(facts.variable, os.fsdecode(name))

    def put(name: Any, value: Any) -> None:
        if witness.is_on:
            written.add(os.fsdecode(name))
            witness.step.redo.append(partial(set_variable, os.fsdecode(name), value and os.fsdecode(value)))

    class Watched(plain):  # type: ignore[misc]
        def __getitem__(self, name: Any) -> Any:
            if isinstance(name, (str, bytes)):
                ask(name)
            return plain.__getitem__(self, name)

        def __setitem__(self, name: Any, value: Any) -> None:
            plain.__setitem__(self, name, value)
            put(name, value)

        def __delitem__(self, name: Any) -> None:
            plain.__delitem__(self, name)
            put(name, None)

        def __iter__(self) -> Iterator[Any]:
            if not witness.is_on:
                return iter(list(plain.__iter__(self)))
            witness.read(facts.variables, frozenset({*per_run, *written}))
            names = [_Listed(name) if isinstance(name, str) else name for name in plain.__iter__(self)]
            listed.extend((ref(name), witness.packages) for name in names if name in per_run)
            return iter(names)

    def stop() -> None:
        os.environ.__class__ = os.environb.__class__ = plain
        for name, packages in listed:
            if name() is not None:
                witness.blame(packages, "keeps a copy of all variables")

    os.environ.__class__ = os.environb.__class__ = Watched
    witness.at_the_end.append(stop)


def set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def watch_arguments(witness: Witness) -> None:
    """A package that keeps the list itself keeps this one, so that counts as reading it."""
    plain = sys.argv

    def noting(method: Callable[..., Any]) -> Callable[..., Any]:
        return witness.before(method, lambda *_: witness.read(facts.arguments, None))

    methods = ("__getitem__", "__iter__", "__len__", "__contains__", "__eq__", "copy")
    sys.argv = type("list", (list,), {name: noting(getattr(list, name)) for name in methods})(plain)
    watched = ref(sys.argv)

    def stop() -> None:
        sys.argv = plain
        if watched() is not None:
            witness.read(facts.arguments, None)

    witness.at_the_end.append(stop)
