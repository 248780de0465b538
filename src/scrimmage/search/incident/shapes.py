"""Works out what a service answered, from what the tool that asked it returned.

A trace has a tool's result, but not the bodies of its HTTP calls. Many tools return the body as it is. One that picks
fields from it names each, in its error, when that is missing. So the body is grown field by field, with a number in
each, until the tool is content. Where the numbers then stand in its result shows what they stand for.
"""

import re
from collections.abc import Generator, Iterator
from itertools import count
from typing import Any, NamedTuple

from scrimmage.search.incident.templates import filled, numbers_in, values_in
from scrimmage.text.json_text import data_in

Shape = Any
"""Maps, and lists of one item, with `int` or `str` at their ends."""
ShapePath = tuple[str | int, ...]

_MISSING_KEY = re.compile(r"""KeyError(?:: |\()['"](.+?)['"]|(?:^|Error[^:\n]*: )['"]([^'"\n]+)['"]\s*$""")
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
_NEXT_PAGE = re.compile(r"(?i)(has_?)?(next|more)(_?(page|cursor|token|url|link|offset))*|cursor|continuation\w*")
"""With anything in such a field, the tool would ask for ever."""


class Heard(NamedTuple):
    """What a tool made of a body: its result, or its error."""

    text: str
    failed: bool
    is_a_crash: bool = False


class Inference(NamedTuple):
    body: Any
    """None if the tool failed on each."""
    shape: Shape = None
    is_explained: bool = False
    """It has the values that the recorded result shows."""


def bodies(wanted: str, likely: Shape, first_number: int) -> Generator[Any, Heard, Inference]:
    """Yields each body to try, and is told what came of it. The caller stops once the tool returns what is `wanted`.

    `likely` is a shape to start from, or None. What is returned is the best that there is.
    """
    picked = None
    if likely is not None:
        picked = yield from _by_fields(wanted, likely, first_number)
        if picked and picked.is_explained:
            return picked
    heard = yield data_in(wanted)
    whole = None if heard.failed else Inference(data_in(wanted))
    picked = (yield from _by_fields(wanted, int, first_number)) or picked
    if picked and picked.is_explained:
        return picked
    return whole or picked or Inference(None)


def _by_fields(wanted: str, shape: Shape, first_number: int) -> Generator[Any, Heard, Inference | None]:
    for _ in range(_MOST_REPAIRS):
        numbered = _numbered(shape, count(first_number))
        heard = yield numbered
        if not heard.failed:
            break
        shape = next(_repairs(shape, heard.text), None)
        if shape is None:
            return None
    else:
        return None
    numbers = numbers_in(numbered)
    values = values_in(wanted, heard.text, numbers)
    # A result that is out of sight is most likely the one field that was read.
    guessed = {numbers[0]: [wanted]} if len(numbers) == 1 and wanted else {}
    if values or guessed:
        body = filled(numbered, values or guessed)
        heard = yield body
        if not heard.failed:
            return Inference(body, shape, is_explained=bool(values))
    return Inference(numbered, shape)


def _repairs(shape: Shape, error: str) -> Iterator[Shape]:
    """The newest part first, since that is how far the tool had got."""
    parts = list(_parts(shape))[::-1]
    if missing := _MISSING_KEY.search(error):
        key = missing[1] or missing[2]
        yield from (
            with_part(shape, (*path, key), int) for path, part in parts if isinstance(part, dict) and key not in part
        )
    for pattern, wrong, right in _REPAIRS:
        if re.search(pattern, error):
            yield from (with_part(shape, path, right) for path, part in parts if part == wrong)
    texts = shape
    for path, part in parts:
        if part is int:
            texts = with_part(texts, path, str)
    if texts != shape:  # The error may be hidden.
        yield texts


def _parts(shape: Shape, path: ShapePath = ()) -> Iterator[tuple[ShapePath, Shape]]:
    yield path, shape
    if isinstance(shape, dict | list):
        for key, part in shape.items() if isinstance(shape, dict) else enumerate(shape):
            yield from _parts(part, (*path, key))


def with_part(shape: Shape, path: ShapePath, part: Shape, only_for: tuple[Shape, ...] = ()) -> Shape:
    """With `only_for`, any other part at that place stays."""
    if not path:
        return part if not only_for or shape in only_for else shape
    if isinstance(path[0], int):
        return [with_part(shape[0] if isinstance(shape, list) else None, path[1:], part, only_for)]
    fields = shape if isinstance(shape, dict) else {}
    return fields | {path[0]: with_part(fields.get(path[0]), path[1:], part, only_for)}


def _numbered(shape: Shape, numbers: Iterator[int]) -> Any:
    if isinstance(shape, dict):
        return {key: None if _NEXT_PAGE.fullmatch(key) else _numbered(part, numbers) for key, part in shape.items()}
    if isinstance(shape, list):
        return [_numbered(shape[0], numbers)]
    return shape(next(numbers))
