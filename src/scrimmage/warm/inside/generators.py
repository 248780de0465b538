"""The random generators. Each run gets a new seed, as it does cold."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

GLOBAL = ("random", "numpy.random")

_first_states: dict[str, object] = {}
"""Empty in the warm parent."""
_unseeded: dict[int, Any] = {}
"""Each `random.Random` that a package made at its import, and left to the system to seed."""


def note_seed(generator: object, seed: object = None, *_: object) -> None:
    _unseeded.pop(id(generator), None)
    if seed is None:
        _unseeded[id(generator)] = generator


def states() -> dict[str, object]:
    """By module, of those that are loaded."""
    found = {}
    if get := getattr(sys.modules.get("random"), "getstate", None):
        found["random"] = get()
    if get := getattr(sys.modules.get("numpy.random"), "get_state", None):
        _, keys, *rest = get()
        found["numpy.random"] = keys.tobytes(), rest
    return found


def seed_the_new() -> None:
    """In a run, whenever modules have appeared."""
    while _unseeded:
        _unseeded.popitem()[1].seed()
    for name in GLOBAL:
        if name in sys.modules and name not in _first_states and name in states():
            sys.modules[name].seed()
            _first_states[name] = states()[name]


def is_used(name: str) -> bool:
    """If the program has seeded it, an import that draws from it would move all the later draws."""
    return name in _first_states and states().get(name) != _first_states[name]
