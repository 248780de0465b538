"""Takes one node as a map, text, a number or a choice. Each function raises `Invalid` for a node that is not one."""

import math
from contextlib import suppress

from scrimmage.spec.base import Invalid, did_you_mean, nearest
from scrimmage.spec.nodes import Map, Node, Scalar, Seq, is_null

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WANTED = {bool: "true or false", int: "a whole number", float: "a number"}


def expect_map(node: Node) -> Map:
    if isinstance(node, Map):
        return node
    if is_null(node):
        return Map()
    raise Invalid(f"expected a map, found {_describe(node)}", "write key: value pairs")


def expect_text(node: Node, wanted: str) -> str:
    """The scalar as it was spelt. `wanted` is what an error calls it."""
    if isinstance(node, Scalar) and (node or not node.plain):
        return str(node)
    fix = "put quotes round text that has a colon or brackets" if node else "give it a value"
    raise Invalid(f"expected {wanted}, found {_describe(node)}", fix)


def expect_choice(node: Node, choices: tuple[str, ...]) -> str:
    text = expect_text(node, "a name")
    for choice in choices:
        if choice.lower() == text.lower():
            return choice
    raise Invalid(f'"{text}" is not one of {", ".join(choices)}', nearest(text, choices))


def expect_scalar(node: Node, kind: type) -> str | bool | int | float:
    if kind is str:
        return expect_text(node, "text")
    wanted = _WANTED[kind]
    if isinstance(node, Scalar):
        with suppress(KeyError, ValueError, OverflowError):
            if kind is bool:
                return _BOOLEANS[node.lower()]
            number: int | float = kind(str(node))
            if math.isfinite(number):
                return number
    raise Invalid(f"expected {wanted}, found {_describe(node)}", f"write {wanted}")


def expect_scalar_or_choice(node: Node, kind: type, choices: tuple[str, ...]) -> str | bool | int | float:
    with suppress(Invalid):
        return expect_choice(node, choices)
    with suppress(Invalid):
        return expect_scalar(node, kind)
    wanted = " or ".join([_WANTED[kind].replace(" or ", ", "), *choices])
    hint = did_you_mean(node, choices) if isinstance(node, Scalar) else ""
    raise Invalid(f"expected {wanted}, found {_describe(node)}", hint or f"write {wanted}")


def _describe(node: Node) -> str:
    if isinstance(node, Map):
        return "a map"
    if isinstance(node, Seq):
        return "a list"
    if is_null(node):
        return "nothing"
    return f'"{node[:60]}"'
