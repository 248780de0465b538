"""Works out what a service answered, from what the tool that asked it returned.

A trace has a tool's result, but not the bodies of its HTTP calls. Many tools return the body as it is. One that picks
fields from it names each, in its error, when that is missing. So the body is grown field by field, with a number in
each, until the tool is content. Where the numbers then stand in its result shows what they stand for.
"""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from scrimmage.text.json_text import data_in

Shape = Any
"""Maps, and lists of one item, with `int` or `str` at their ends."""
_Path = tuple[str | int, ...]

_MISSING_KEY = re.compile(r"""KeyError(?:: |\()['"](.+?)['"]|(?:^|: )['"]([^'"\n]+)['"]\s*$""")
_REPAIRS: list[tuple[str, Shape, Shape]] = [
    (r"'int' object (is not subscriptable|has no attribute '(get|items|keys|values)')", int, {}),
    (r"'int' object is not iterable|'int' has no len|only join an iterable", int, [int]),
    (r"'int' object has no attribute|int found|not \"int\"|expected str|must be str", int, str),
    (r"(^|: |KeyError\()0\)?\s*$", {}, [int]),
    (r"unhashable type: 'slice'|slice\(", {}, str),
    (r"string indices must be integers|'str' object has no attribute 'get'", str, [{}]),
]
"""An error, the kind of part that causes it, and what that part should be."""
_MOST_REPAIRS = 30


class Heard(NamedTuple):
    """What a tool made of a body: its result, or its error."""

    text: str
    failed: bool


class Finding(NamedTuple):
    body: Any
    """None if the tool failed on each."""
    shape: Shape = None


def bodies(wanted: str, known: Shape, first_number: int) -> Generator[Any, Heard, Finding]:
    """Yields each body to try, and is told what came of it. The caller stops once the tool returns what is `wanted`.

    `known` is a shape that this tool took before, or None. What is returned is the best that there is.
    """
    best = Finding(None)
    if known is None:
        heard = yield data_in(wanted)
        best = best if heard.failed else Finding(data_in(wanted))
    shape = int if known is None else known
    heard = yield _numbered(shape, first_number)
    for _ in range(_MOST_REPAIRS):
        if not heard.failed:
            break
        for repaired in _repairs(shape, heard.text):
            again = yield _numbered(repaired, first_number)
            if again != heard:
                break
        else:
            return best
        shape = repaired
        heard = again
    values = _values(heard.text, wanted, range(first_number, first_number + len(_ends(shape))))
    if not values:
        return best if best.body is not None or heard.failed else Finding(_numbered(shape, first_number), shape)
    return Finding(_filled(shape, count(first_number), values), shape)


def _repairs(shape: Shape, error: str) -> Iterator[Shape]:
    """The newest part first, since that is how far the tool had got."""
    parts = list(_parts(shape))[::-1]
    if missing := _MISSING_KEY.search(error):
        key = missing[1] or missing[2]
        yield from (
            _with(shape, (*path, key), int) for path, part in parts if isinstance(part, dict) and key not in part
        )
    for pattern, wrong, right in _REPAIRS:
        if re.search(pattern, error):
            yield from (_with(shape, path, right) for path, part in parts if part == wrong)


def _parts(shape: Shape, path: _Path = ()) -> Iterator[tuple[_Path, Shape]]:
    yield path, shape
    if isinstance(shape, dict | list):
        for key, part in shape.items() if isinstance(shape, dict) else enumerate(shape):
            yield from _parts(part, (*path, key))


def _ends(shape: Shape) -> list[Shape]:
    return [part for _, part in _parts(shape) if part in (int, str)]


def _with(shape: Shape, path: _Path, part: Shape) -> Shape:
    if not path:
        return part
    if isinstance(shape, list):
        return [_with(shape[0], path[1:], part)]
    return shape | {path[0]: _with(shape.get(path[0]), path[1:], part)}


def _numbered(shape: Shape, first_number: int) -> Any:
    return _filled(shape, count(first_number), {})


def _filled(shape: Shape, numbers: Iterator[int], values: dict[int, str]) -> Any:
    """Each end gets the next number, or the value that the number stands for."""
    if isinstance(shape, dict):
        return {key: _filled(part, numbers, values) for key, part in shape.items()}
    if isinstance(shape, list):
        return [_filled(shape[0], numbers, values)]
    number = next(numbers)
    if number not in values:
        return shape(number)
    with suppress(ValueError, RecursionError):
        return values[number] if shape is str else json.loads(values[number], parse_constant=str)
    return data_in(values[number])


def _values(result: str, wanted: str, numbers: range) -> dict[int, str]:
    """Takes the lines of the result that have numbers for a template of what is wanted."""
    any_number = f"({'|'.join(map(str, numbers))})"
    found = re.search(rf"(?s)[^\n]*{any_number}(.*{any_number})?[^\n]*", result) if numbers else None
    if found is None:
        return {}
    pieces = re.split(any_number, found[0])
    before = result[: found.start()]
    after = result[found.end() :]
    rest = wanted.removeprefix(before).removesuffix(after)
    values: dict[int, str] = {}
    if not (rest.startswith(pieces[0]) and rest.endswith(pieces[-1])):
        return {}
    rest = rest.removeprefix(pieces[0]).removesuffix(pieces[-1])
    for number, separator in zip(pieces[1:-2:2], pieces[2:-1:2], strict=True):
        value, _, rest = rest.partition(separator) if separator else ("", "", rest)
        values.setdefault(int(number), value)
    return {int(pieces[-2]): rest} | values
