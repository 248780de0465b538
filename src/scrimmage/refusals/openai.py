"""What OpenAI's two protocols refuse alike."""

import re
from typing import Any

from scrimmage.refusals.request import ModelRequest, Objection
from scrimmage.refusals.schemas import first_open, optional
from scrimmage.wire.names import Model

STRICT_MODE = "https://developers.openai.com/api/docs/guides/structured-outputs"
SAMPLING = "https://developers.openai.com/api/docs/guides/latest-model"

_NAME = re.compile(r"[a-zA-Z0-9_-]*")


def is_openais(model: Model) -> bool:
    return model.maker == "openai"


def reasons(model: Model) -> bool:
    """GPT-5 and later have chat and search variants, which take more parameters."""
    if model.maker != "openai" or "chat" in model.family or "search" in model.family:
        return False
    return model.family == "o" or model.version >= (5, 0)


def is_reasoning(model: Model | None, effort: Any) -> bool:
    """Of a model that `reasons`. From GPT-5.1 on that can be switched off, and sampling parameters are then taken."""
    assert model
    if model.version <= (5, 0):
        return True
    if effort is None:
        return model.family.startswith("gpt-pro") or model.version in ((5, 5), (5, 6))
    return bool(effort != "none")


def mismatch(field: str, pattern: str, turns: tuple[int, ...] = ()) -> Objection:
    message = (
        f"Invalid '{field}': string does not match pattern. Expected a string that matches the pattern '{pattern}'."
    )
    return Objection(message, "invalid_value", field, turns=turns)


def bad_name(name: str, field: str, turns: tuple[int, ...] = ()) -> Objection | None:
    return None if _NAME.fullmatch(name) else mismatch(field, "^[a-zA-Z0-9_-]+$", turns)


def unsupported(parameter: str, advice: str = "", certain: bool = True) -> Objection:
    message = f"Unsupported parameter: '{parameter}' is not supported with this model.{advice}"
    return Objection(message, "unsupported_parameter", parameter, certain=certain)


def not_strict(schema: Any, owner: str, code: str | None, param: str) -> Objection | None:
    """`owner` reads `function 'add'` or `response_format 'Plan'`."""
    path = first_open(schema)
    if path is not None:
        flaw = "'additionalProperties' is required to be supplied and to be false."
        return Objection(f"Invalid schema for {owner}: In context={path}, {flaw}", code, param)
    for path, name in optional(schema):
        flaw = "'required' is required to be supplied and to be an array including every key in properties."
        return Objection(f"Invalid schema for {owner}: In context={path}, {flaw} Missing '{name}'.", code, param)
    return None


def function_not_strict(function: Any, param: str) -> Objection | None:
    if function.get("strict") is not True:
        return None
    return not_strict(
        function.get("parameters"), f"function '{function['name']}'", "invalid_function_parameters", param
    )


def mentions_json(request: ModelRequest) -> bool:
    return any("json" in message.text.lower() for turn in request.turns for message in turn.messages)


def out_of_range(temperature: Any) -> Objection | None:
    if 0 <= temperature <= 2:
        return None
    if temperature < 0:
        flaw, code = "decimal below minimum value. Expected a value >= 0", "decimal_below_min_value"
    else:
        flaw, code = "decimal above maximum value. Expected a value <= 2", "decimal_above_max_value"
    return Objection(f"Invalid 'temperature': {flaw}, but got {temperature} instead.", code, "temperature")
