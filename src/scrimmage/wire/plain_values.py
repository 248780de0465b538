"""Candidates for a string, a number or a boolean, the plainest first. The caller checks that they fit."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from string import ascii_lowercase, ascii_uppercase, digits, punctuation
from typing import Any

FORMATS = {
    "date-time": "2030-01-15T10:00:00Z",
    "date": "2030-01-15",
    "time": "10:00:00Z",
    "duration": "PT1S",
    "email": "ann@example.com",
    "idn-email": "ann@example.com",
    "hostname": "example.com",
    "idn-hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "url": "https://example.com/",
    "iri": "https://example.com/",
    "uri-reference": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000001",
    "uuid4": "00000000-0000-4000-8000-000000000001",
    "json-pointer": "/example",
    "byte": "ZXhhbXBsZQ==",
    "base64": "ZXhhbXBsZQ==",
}

_ALPHABET = ascii_lowercase + digits[1:] + "0" + ascii_uppercase + "_-. " + punctuation
_CLASSES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w", "NOT_DIGIT": r"\D", "NOT_SPACE": r"\S", "NOT_WORD": r"\W"}
_CANDIDATES = 40
_LONGEST = 20_000


def plain_values(schema: dict[str, Any]) -> Iterator[Any]:
    match schema["type"]:
        case "string":
            yield from _strings(schema)
        case "integer" | "number":
            yield from _numbers(schema)
        case "boolean":
            yield from (False, True)
        case _:
            yield None


def _numbers(schema: dict[str, Any]) -> Iterator[float]:
    low = max(schema.get("minimum", -math.inf), schema.get("exclusiveMinimum", -math.inf))
    high = min(schema.get("maximum", math.inf), schema.get("exclusiveMaximum", math.inf))
    step = Fraction(str(schema.get("multipleOf") or 1))
    if schema["type"] == "integer":
        step = Fraction(step.numerator)
    nearest = math.ceil(Fraction(min(max(1, low), high)) / step)
    for distance in range(_CANDIDATES):
        for multiple in dict.fromkeys([nearest + distance, nearest - distance]):
            value = multiple * step
            if low <= float(value) <= high or low <= value <= high:
                yield int(value) if value.denominator == 1 else float(value)
    if math.isfinite(high - low):
        yield from (low + (high - low) / parts for parts in range(2, _CANDIDATES))


def _strings(schema: dict[str, Any]) -> Iterator[str]:
    least = min(schema.get("minLength", 0), _LONGEST)
    most = schema.get("maxLength")
    if formatted := FORMATS.get(schema.get("format", "")):
        yield formatted
        yield from (re.sub("1(?=[^1]*$)|ann|(?<=/)$", rf"\g<0>{number}", formatted) for number in _suffixes(formatted))
    yield "example".ljust(least, "x")[:most]
    if "pattern" in schema:
        tree = re._parser.parse(schema["pattern"])  # type: ignore[attr-defined]
        for turn in range(_CANDIDATES):
            for repeats in dict.fromkeys([1, 0, 3, least, *range(max(least - 12, 0), least)]):
                text = _matching(tree, repeats, turn, {})
                yield from dict.fromkeys([text, text.ljust(least, "x"), text.rjust(least, "x")])
    for letter in ascii_lowercase:
        yield f"{letter}example".ljust(least, "x")[:most]


def _suffixes(formatted: str) -> range:
    """Only some formats stay whole when a digit is put in."""
    return range(1, 10) if formatted.startswith(("ann", "https", "192", "2001:", "PT")) else range(0)


def _matching(tree: Any, repeats: int, turn: int, groups: dict[int, str]) -> str:
    """Text for a parsed pattern. Each `turn` takes other letters and alternatives. Lookarounds are left to luck."""
    text = ""
    for code, argument in tree:
        match str(code):
            case "LITERAL":
                text += chr(argument)
            case "ANY" | "NOT_LITERAL":
                text += _ALPHABET[(turn + len(text)) % 62]
            case "IN":
                letters = _members(argument)
                text += letters[turn % len(letters)]
            case "BRANCH":
                text += _matching(argument[1][turn % len(argument[1])], repeats, turn, groups)
            case "SUBPATTERN":
                groups[argument[0]] = _matching(argument[3], repeats, turn, groups)
                text += groups[argument[0]]
            case "GROUPREF":
                text += groups.get(argument, "")
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, inner = argument
                for place in range(min(max(least, repeats), most)):
                    text += _matching(inner, repeats, turn * (1 + place), groups)
                    if len(text) > _LONGEST:
                        break
    return text


def _members(items: Any) -> str:
    """Of a class of characters: its letters and digits, if it has any."""
    parts = []
    for code, argument in items:
        match str(code):
            case "NEGATE":
                parts.append("^")
            case "LITERAL":
                parts.append(re.escape(chr(argument)))
            case "RANGE":
                parts.append("-".join(re.escape(chr(end)) for end in argument))
            case "CATEGORY":
                parts.append(_CLASSES[str(argument).removeprefix("CATEGORY_")])
    found = "".join(re.findall(f"[{''.join(parts)}]", _ALPHABET + "".join(parts)))
    return "".join(filter(str.isalnum, found)) or found or " "
