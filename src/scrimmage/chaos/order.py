"""The order in which replies are released."""

from msgspec import Struct

from scrimmage.spec import Spec


class Order(Spec, frozen=True):
    """A pinned order."""

    shorthand = "turns"

    turns: list[str] = []


class Search(Struct, frozen=True):
    """How one run of an exploration chooses among held replies."""
