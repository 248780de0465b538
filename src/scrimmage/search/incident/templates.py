"""Reads a tool's result for a body of numbers as a template, and fills that body from the recorded result."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from scrimmage.text.json_text import as_text, data_in

Values = dict[int, list[Any]]
"""What each number stands for. One in a list has a value for each item."""


def values_in(wanted: str, result: str, numbers: list[int]) -> Values:
    values = defaultdict(list)
    for number, value in _paired(data_in(wanted), data_in(result), numbers) if numbers else ():
        values[number].append(value)
    return dict(values)


def filled(body: Any, values: Values, item: int = 0) -> Any:
    if isinstance(body, dict):
        return {key: filled(part, values, item) for key, part in body.items()}
    if isinstance(body, list):
        length = max((len(values.get(number, [])) for number in numbers_in(body)), default=0)
        return [filled(body[0], values, place) for place in range(max(length, 1))]
    if body is None or int(body) not in values:
        return body
    value = values[int(body)][item : item + 1] or values[int(body)]
    return as_text(value[0]) if isinstance(body, str) else _as_data(value[0])


def numbers_in(body: Any) -> list[int]:
    if isinstance(body, dict | list):
        parts = body.values() if isinstance(body, dict) else body
        return [number for part in parts for number in numbers_in(part)]
    return [] if body is None else [int(body)]


def _paired(wanted: Any, result: Any, numbers: list[int]) -> Iterator[tuple[int, Any]]:
    if isinstance(result, dict) and isinstance(wanted, dict):
        for key in result.keys() & wanted.keys():
            yield from _paired(wanted[key], result[key], numbers)
    elif isinstance(result, list) and isinstance(wanted, list):
        templates = result * len(wanted) if len(result) == 1 else result
        for item, template in zip(wanted, templates, strict=False):
            yield from _paired(item, template, numbers)
    else:
        yield from _in_text(as_text(wanted), as_text(result), numbers).items()


def _in_text(wanted: str, result: str, numbers: list[int]) -> dict[int, str]:
    """Only the lines with numbers count, since a framework may put its own around them."""
    for number in numbers:  # As a format such as `,.2f` spells it.
        result = re.sub(rf"(?:{number}|{number:,})(?:\.0+\b)?", str(number), result)
    any_number = f"({'|'.join(map(str, numbers))})"
    found = re.search(rf"(?s)[^\n]*{any_number}(.*{any_number})?[^\n]*", result)
    if found is None:
        return {}
    opening, *pieces, last_number, ending = re.split(any_number, found[0])
    rest = wanted.removeprefix(result[: found.start()]).removesuffix(result[found.end() :])
    if not (rest.startswith(opening) and rest.endswith(ending)):
        return {}
    rest = rest.removeprefix(opening).removesuffix(ending)
    values: dict[int, str] = {}
    for digits, separator in zip(pieces[::2], pieces[1::2], strict=True):
        if separator not in rest:
            return {}
        value, _, rest = rest.partition(separator) if separator else ("", "", rest)
        values.setdefault(int(digits), value)
    return {int(last_number): rest} | values


def _as_data(text: str) -> Any:
    is_grouped = re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", text)
    with suppress(ValueError, RecursionError):
        return json.loads(text.replace(",", "") if is_grouped else text, parse_constant=str)
    return data_in(text)
