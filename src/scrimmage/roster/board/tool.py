"""Something that an agent can ask of the board."""

import inspect
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from scrimmage.roster.board.refusals import Refused


class Tool(Struct, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]
    """The JSON Schema of its arguments."""
    run: Callable[[str, dict[str, Any]], Any]
    """From the caller's name and the arguments to JSON data, or an awaitable of it. May raise `Refused`."""

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Tool":
        """From a function whose first parameter takes the caller's name. The others are checked by their types."""
        _, *parameters = inspect.signature(function).parameters.values()
        fields = [(p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default) for p in parameters]
        shape = msgspec.defstruct("arguments", fields, kw_only=True, forbid_unknown_fields=True)
        names = ", ".join(p.name for p in parameters) or "no arguments"

        def run(agent: str, args: dict[str, Any]) -> Any:
            try:
                # Models send null for what they mean to leave out.
                given = msgspec.convert({k: v for k, v in args.items() if v is not None}, shape, strict=False)
            except msgspec.ValidationError as error:
                raise Refused(f"{error} ({function.__name__} takes {names})", "invalid") from None
            return function(agent, **msgspec.structs.asdict(given))

        document = msgspec.json.schema(shape)
        return cls(function.__name__, inspect.getdoc(function) or "", _plain(document, document["$defs"]), run)


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without references and nullable unions, and with a type on each enum, since some providers insist."""
    if "$ref" in schema:
        return _plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return _plain(next(option for option in schema["anyOf"] if option != {"type": "null"}), definitions)
    plain = {key: value for key, value in schema.items() if key != "title"}
    if "properties" in plain:
        plain["properties"] = {name: _plain(value, definitions) for name, value in plain["properties"].items()}
    return plain | {"type": "string"} if "enum" in plain else plain
