"""Chooses the member of a union that a node is meant as, so that errors speak of that member."""

from enum import IntEnum, auto
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from scrimmage.spec.base import Named, Spec, keys_of
from scrimmage.spec.nodes import Map, Node, Scalar, Seq, is_null

UNIONS = (Union, UnionType)
"""The origins of a union, which depend on how it was spelt."""


class Fit(IntEnum):
    """How well a type suits a node, from worst to best."""

    NEVER = auto()
    """None, for a node that is not null. Any other member has a better error to give."""
    WRONG_KIND = auto()
    """Such as a number, for a map."""
    SHORTHAND = auto()
    """A list, for one bare item; a spec, for a bare value."""
    UNLISTED_NAME = auto()
    """A Literal that lacks this name."""
    RIGHT_KIND = auto()
    """A spec that knows none of the map's keys; an int or a bool, for a scalar that is spelt as something else."""
    MAYBE_NUMBER = auto()
    """A float, for a scalar that is spelt as something else, such as `3`."""
    TAKES_ANY = auto()
    """A dict, for any map; a str, for any scalar."""
    SAME_TYPE = auto()
    """A list, for a list; a scalar type, for a scalar that is spelt as one."""
    KNOWN_NAME = auto()
    """A Literal that has this name; a spec that knows some of the map's keys."""
    NULL = auto()
    """None, for null."""


def options_of(shape: Any) -> tuple[Any, ...]:
    """The members of a union. Any other type is its own only option."""
    return get_args(shape) if get_origin(shape) in UNIONS else (shape,)


def is_spec(shape: Any) -> bool:
    return isinstance(shape, type) and issubclass(shape, Spec)


def best_option(union: Any, node: Node) -> Any:
    """Of two specs that fit, the one that knows more of the keys. Of equals, the first."""
    options = get_args(union)
    if len(options) == 2 and options[1] is NoneType:  # Most are `X | None`, which needs no weighing.
        return NoneType if is_null(node) else options[0]
    return max(options, key=lambda option: (fit(option, node), _known_keys(option, node)))


def fit(shape: Any, node: Node) -> Fit:
    if shape is NoneType:
        return Fit.NULL if is_null(node) else Fit.NEVER
    if is_spec(shape):
        return _spec_fit(shape, node)
    origin = get_origin(shape)
    if origin in UNIONS:
        return max(fit(option, node) for option in get_args(shape))
    if origin is list:
        return _list_fit(shape, node)
    if origin is dict:
        return Fit.TAKES_ANY if isinstance(node, Map) else Fit.WRONG_KIND
    if isinstance(node, Scalar):
        return _scalar_fit(shape, node)
    return Fit.WRONG_KIND


def _list_fit(shape: Any, node: Node) -> Fit:
    if isinstance(node, Seq):
        return Fit.SAME_TYPE
    [item] = get_args(shape)
    return min(Fit.SHORTHAND, fit(item, node))


def _spec_fit(shape: type[Spec], node: Node) -> Fit:
    if _known_keys(shape, node):
        return Fit.KNOWN_NAME
    if isinstance(node, Map):
        return Fit.RIGHT_KIND
    if shape.shorthand or issubclass(shape, Named):
        return Fit.SHORTHAND
    return Fit.WRONG_KIND


def _scalar_fit(shape: Any, node: Scalar) -> Fit:
    if get_origin(shape) is Literal:
        return Fit.KNOWN_NAME if node in get_args(shape) else Fit.UNLISTED_NAME
    if get_origin(shape) is Annotated:
        shape = get_args(shape)[0]
    if type(node.value) is shape:
        return Fit.SAME_TYPE
    if shape is str:
        return Fit.TAKES_ANY
    if shape is float:
        return Fit.MAYBE_NUMBER
    return Fit.RIGHT_KIND


def _known_keys(shape: Any, node: Node) -> int:
    if isinstance(node, Map) and is_spec(shape):
        return len(node.keys() & keys_of(shape).keys())
    return 0
