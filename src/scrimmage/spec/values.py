"""The kinds of scalar that mean more than their Python type."""

import os
import re
from fnmatch import fnmatchcase
from typing import Annotated, Any

from scrimmage.spec.base import Context, Invalid, Parse, did_you_mean, nearest

_TEXT: dict[str, Any] = {"type": "string"}
_UNITS = {"ms": 0.001, "s": 1, "sec": 1, "": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SPAN = r"([0-9]+(?:\.[0-9]+)?(?:e-?[0-9]{1,2})?|\.[0-9]+) *(ms|sec|s|min|m|h|d|$) *"


def seconds(text: str) -> float:
    """`90`, `250ms` or `1m30s` as seconds. Raises `Invalid`."""
    spelt = text.strip().lower()
    if len(spelt) > 40 or not re.fullmatch(f"(?:{_SPAN})+", spelt):
        raise Invalid(f'"{text}" is not a duration', "write seconds, or a number with ms, s, m or h")
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_SPAN, spelt))


def _whole_from(least: int) -> Parse:
    def check(text: str, context: Context) -> int:
        if not re.fullmatch("[0-9]{1,18}|[0-9]{1,3}(_[0-9]{3}){1,5}", text):
            raise Invalid(f'expected a whole number from {least}, found "{text}"', "write digits only")
        if int(text) < least:
            raise Invalid(f'expected a whole number from {least}, found "{text}"', f"counting starts at {least}")
        return int(text)

    return Parse(check, {"type": "integer", "minimum": least})


def _regex(text: str, context: Context) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise Invalid(f"this is not a regular expression: {error}", "put \\ before a literal ( [ * + or ?") from None
    return text


def input_path(text: str, context: Context) -> str:
    if not context.folder:
        return text
    path = context.folder / text
    if os.path.exists(path):
        return text
    siblings = sorted(os.listdir(path.parent)) if os.path.isdir(path.parent) else []
    fix = did_you_mean(path.name, siblings) or "paths start at the scenario's folder"
    raise Invalid(f"{path} does not exist", fix)


def _python_name(text: str, context: Context) -> str:
    file, _, name = text.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise Invalid(f'"{text}" does not name a function', "write FILE.py:FUNCTION")
    input_path(file, context)
    if context.folder and name.encode() not in (context.folder / file).read_bytes():
        raise Invalid(f'{file} has no function "{name}"', "check the spelling")
    return text


def declared(kind: str) -> Parse:
    """A name or glob that must fit one of the declared names of that kind."""

    def check(text: str, context: Context) -> str:
        known = context.names.get(kind)
        if known is not None and text not in known and not any(fnmatchcase(name, text) for name in known):
            raise Invalid(f'no {kind} is called "{text}"', nearest(text, known))
        return text

    return Parse(check, _TEXT)


Duration = Annotated[float, Parse(lambda text, _: seconds(text), {"type": ["number", "string"]})]
Count = Annotated[int, _whole_from(1)]
Limit = Annotated[int, _whole_from(0)]
Regex = Annotated[str, Parse(_regex, _TEXT)]
InputPath = Annotated[str, Parse(input_path, _TEXT)]
PythonName = Annotated[str, Parse(_python_name, _TEXT)]
AgentName = Annotated[str, declared("agent")]
TaskName = Annotated[str, declared("task")]
