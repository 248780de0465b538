"""The fix to offer for an unknown key. It never offers a key that is written beside the unknown one."""

from scrimmage.spec.base import Spec, closest_name, keys_of
from scrimmage.spec.fit import Fit, fit, is_spec, options_of
from scrimmage.spec.nodes import Map, Node


def fix_for_unknown_key(unknown: str, given: Map, shape: type[Spec]) -> str:
    if unknown in shape.hints:
        return shape.hints[unknown]
    # What a merge brought in does not count as written: the user may well have meant to override it.
    written = getattr(unknown, "beside", None) or given.keys()
    parents = _parents_of(unknown, shape)
    for parent, inner in parents.items():
        if parent in written:
            return _how_to_nest(unknown, parent, inner, given.get(parent))
    guess = closest_name(unknown, keys_of(shape))
    if guess in written:
        guess = None
    if _is_needless_level(given[unknown], shape, guess):
        return "remove it, and move its keys one level up"
    if guess:
        return f"did you mean {guess}?"
    if parents:
        return f"it belongs under {' or '.join(parents)}"
    absent = [key for key in keys_of(shape) if key not in written]
    if absent:
        return f"choose from {', '.join(absent)}"
    return "remove it"


def _parents_of(unknown: str, shape: type[Spec]) -> dict[str, type[Spec]]:
    """The keys under which the unknown one would be known, each with the spec that knows it."""
    parents = {}
    for key, field in keys_of(shape).items():
        for option in options_of(field.type):
            if is_spec(option) and unknown in keys_of(option):
                parents[key] = option
    return parents


def _is_needless_level(value: Node, shape: type[Spec], guess: str | None) -> bool:
    """Whether the unknown key only wraps keys of the spec itself, and is no slip for a key that takes a map."""
    keys = keys_of(shape)
    if not (isinstance(value, Map) and value and value.keys() <= keys.keys()):
        return False
    return guess is None or fit(keys[guess].type, value) <= Fit.WRONG_KIND


def _how_to_nest(unknown: str, parent: str, inner: type[Spec], value: Node | None) -> str:
    example = f"{unknown}: ..."
    if inner.shorthand and inner.shorthand != unknown and not isinstance(value, Map):
        example = f"{inner.shorthand}: ..., {example}"  # The parent's bare value needs its key once it has company.
    return f"it belongs under {parent}, as in {parent}: {{{example}}}"
