"""How a part of a user's file declares its shape."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeAlias

from msgspec import Struct
from msgspec.structs import FieldInfo, fields


class Invalid(Exception):
    """A value that has the right type and is wrong all the same. `at` leads from a spec to the value to blame."""

    def __init__(self, message: str, fix: str = "", at: Iterable[str | int] = ()) -> None:
        super().__init__(message)
        self.message, self.fix, self.at = message, fix, tuple(at)


Problems: TypeAlias = Iterator[Invalid]


class Context(Struct):
    """What values are checked against."""

    folder: Path | None = None
    """Where input files must exist. None skips that check, as for a run that is judged on another machine."""
    names: dict[str, Collection[str]] = {}
    """The declared names of each kind ("agent", "task"). A kind that is absent is not checked."""


class Parse(NamedTuple):
    """In `Annotated[T, Parse(...)]`: makes the value from a scalar's text, or raises `Invalid`."""

    function: Callable[[str, Context], Any]
    schema: dict[str, Any]

    def __hash__(self) -> int:
        return hash(self.function)


class Spec(Struct, frozen=True, omit_defaults=True, rename=lambda name: name.rstrip("_")):
    """A map in a user's file. Fields are its keys (`as_` for `as`), and their docstrings go into the JSON Schema.

    Wherever a list is wanted, one bare item will do.
    """

    shorthand: ClassVar[str | None] = None
    """The field that a bare value stands for, as `text` does for `{contains: text}`."""

    hints: ClassVar[Mapping[str, str]] = {}
    """What to write in place of keys that it lacks and that users are likely to try, or of a key's wrong value."""

    def problems(self, context: Context) -> Problems:
        """What is wrong between fields. Called only when every field was read without error."""
        yield from ()


class Named(Spec, frozen=True):
    """A spec written as `name` or `{name: settings}`, where the name chooses the shape of the settings."""

    name: str
    settings: Any

    noun: ClassVar[str]

    @classmethod
    def choices(cls) -> Collection[str]:
        raise NotImplementedError

    @classmethod
    def shape(cls, name: str) -> type[Spec]:
        raise NotImplementedError


class Tagged(Spec, frozen=True):
    """A spec in which the value of one key chooses a subclass, which may have further keys."""

    tag: ClassVar[str]

    @classmethod
    def variants(cls) -> Mapping[str, type[Spec]]:
        raise NotImplementedError


def variants_of(shape: type[Spec]) -> Mapping[str, type[Spec]]:
    """Empty unless a tag has yet to choose among them."""
    if issubclass(shape, Tagged) and Tagged in shape.__bases__:
        return shape.variants()
    return {}


@cache
def keys_of(shape: type[Spec]) -> dict[str, FieldInfo]:
    """With those of all its variants."""
    shapes = [shape, *variants_of(shape).values()]
    return {field.encode_name: field for one in shapes for field in fields(one)}


@cache
def required_keys(shape: type[Spec]) -> list[str]:
    return [key for key, field in keys_of(shape).items() if field.required]


def closest_name(name: str, known: Collection[str]) -> str | None:
    """The one of `known` that was most likely meant; None if none is close."""
    from difflib import get_close_matches

    return next(iter(get_close_matches(name.lower(), known, n=1)), None)


def did_you_mean(name: str, known: Collection[str]) -> str:
    """Empty if none of `known` is close."""
    meant = closest_name(name, known)
    return "" if meant is None else f"did you mean {meant}?"


def nearest(name: str, known: Collection[str]) -> str:
    """The fix for a name that is not among `known`."""
    if not known:
        return "none is declared"
    return did_you_mean(name, known) or f"choose from {', '.join(known)}"
