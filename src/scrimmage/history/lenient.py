"""Reads JSON objects into structs, however little they look like them.

A value of the wrong kind is converted where its meaning is plain: 7 to "7", "7" to 7, "true" to true, and one name to
a list of one. Any other, and a value that is missing, gives way to the field's default, or to its kind's empty value.
Of a union's kinds, the first is converted to.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from math import isfinite
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin

from msgspec import NODEFAULT, Struct, UnsetType, ValidationError, convert
from msgspec.structs import FieldInfo, fields

S = TypeVar("S", bound=Struct)
Converter = Callable[[Any], Any]
"""It returns None for a value that it can make nothing of."""

_BATCH = 500
"""So many objects stay in the processor's cache from one field to the next."""


def convert_one(kind: type[S], data: dict[str, Any]) -> S:
    try:
        return convert(data, kind)
    except ValidationError:
        return _by_field(kind, [data])[0]


def convert_all(kind: type[S], objects: Sequence[dict[str, Any]]) -> list[S]:
    if not objects:
        return []
    try:
        return convert(objects, list[kind])  # type: ignore[valid-type]
    except ValidationError:
        batches = (objects[start : start + _BATCH] for start in range(0, len(objects), _BATCH))
        return list(chain.from_iterable(_by_field(kind, batch) for batch in batches))


def _by_field(kind: type[S], objects: Sequence[dict[str, Any]]) -> list[S]:
    """A team that spells a field its own way does so throughout, and the other fields then need no work."""
    keys = set().union(*objects)
    columns = []
    for field in _fields_of(kind):
        if field.key in keys:
            columns.append(field.read(objects))
        else:
            columns.append([field.default] * len(objects))
    if len(kind.__match_args__) < len(columns):  # Some of its fields can only be given by name.
        return [kind(**dict(zip(kind.__struct_fields__, row, strict=True))) for row in zip(*columns, strict=True)]
    return list(map(kind, *columns))


def number(value: Any) -> float | None:
    """A finite number, also from text, which is all that a log line holds."""
    if value is None or isinstance(value, bool):
        return None
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if isfinite(found) else None


def names(value: Any) -> list[str]:
    """A field that holds one name or a list of them."""
    if isinstance(value, list):
        return [str(name) for name in value]
    return [] if value in (None, "") else [str(value)]


class _Field:
    def __init__(self, info: FieldInfo) -> None:
        self.key = info.encode_name
        self._kinds = get_args(info.type) if isinstance(info.type, UnionType) else (info.type,)
        self.default = _default_of(info, self._kinds)
        self._plain = {kind for kind in self._kinds if kind in (str, int, float, bool, NoneType, UnsetType)}
        """The kinds of value that are taken as they are."""
        if float in self._plain:
            self._plain.add(int)

    def read(self, objects: Sequence[dict[str, Any]]) -> list[Any]:
        key = self.key
        default = self.default
        values = [data.get(key, default) for data in objects]
        kind = self._kinds[0]
        found = set(map(type, values))
        if kind is Any or found <= self._plain:
            return values
        if kind is str and found == {int}:  # Many teams number what Scrimmage names.
            return list(map(str, values))
        if isinstance(kind, type) and issubclass(kind, Struct):
            return convert_all(kind, [value if isinstance(value, dict) else {} for value in values])
        converter = _converter(kind)
        return [self._converted(value, converter) for value in values]

    def _converted(self, value: Any, converter: Converter) -> Any:
        if type(value) in self._plain:
            return value
        if value is None or value is self.default:
            return self.default
        converted = converter(value)
        return self.default if converted is None else converted


@cache
def _fields_of(kind: type[Struct]) -> list[_Field]:
    return [_Field(info) for info in fields(kind)]


def _default_of(info: FieldInfo, kinds: tuple[Any, ...]) -> Any:
    if info.default is not NODEFAULT:
        return info.default
    if NoneType in kinds or Any in kinds:
        return None
    return kinds[0]()


def _converter(kind: Any) -> Converter:
    if kind == list[str]:
        return names
    if get_origin(kind) is list:
        [item] = get_args(kind)
        return partial(_list, _converter(item))
    if get_origin(kind) is dict:
        return _object
    if issubclass(kind, Struct):
        return partial(_struct, kind)
    scalars: dict[type, Converter] = {str: str, int: _whole_number, float: number, bool: _truth}
    return scalars[kind]


def _object(value: Any) -> dict[str, Any] | None:
    return value if isinstance(value, dict) else None


def _struct(kind: type[S], value: Any) -> S | None:
    return convert_one(kind, value) if isinstance(value, dict) else None


def _list(converter: Converter, value: Any) -> list[Any] | None:
    if not isinstance(value, list):
        return None
    return [item for item in map(converter, value) if item is not None]


def _whole_number(value: Any) -> int | None:
    found = number(value)
    return None if found is None else int(found)


def _truth(value: Any) -> bool:
    return bool(value) and value != "false"
