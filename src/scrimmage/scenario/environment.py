"""Commands and variables, as a scenario writes them."""

import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from scrimmage.spec import Context, Invalid, Parse

_REFERENCE = re.compile(r"\$\{(\w+)\}")


def _variable_name(text: str, context: Context) -> str:
    if not text or "=" in text or "\0" in text:
        raise Invalid(f"{text!r} cannot name a variable", "write NAME: value")
    return text


VariableName = Annotated[str, Parse(_variable_name, {"type": "string"})]

Command = str | list[str]
"""A string is for the shell, and nothing is ever spliced into it. A list is the arguments themselves."""


def expand(value: Any, variables: Mapping[str, str]) -> Any:
    """Text, or data that holds text, with each known `${name}` filled in. An unknown one stays as written."""
    if isinstance(value, str):
        if "${" not in value:
            return value
        return _REFERENCE.sub(lambda found: variables.get(found[1], found[0]), value)
    if isinstance(value, dict):
        return {key: expand(item, variables) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, variables) for item in value]
    return value


def references(text: str) -> set[str]:
    """The names that the text mentions as `${name}`."""
    return set(_REFERENCE.findall(text))


def resolve(names: Collection[str], variables: dict[str, str]) -> None:
    """Fills in the variables with these names, which may mention each other in any order. A circle stays as written."""
    waiting = {name for name in names if "${" in variables[name]}
    while ready := [name for name in waiting if not references(variables[name]) & waiting]:
        variables |= {name: expand(variables[name], variables) for name in ready}
        waiting.difference_update(ready)
