"""The JSON Schema of a spec, for editors. It accepts all that the reader does; the reader checks more."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from scrimmage.spec.base import Named, Spec, keys_of, variants_of
from scrimmage.spec.fit import UNIONS

Schema = dict[str, Any]

_NULL: Schema = {"type": "null"}
_SCALARS: dict[Any, Schema] = {
    Any: {},
    NoneType: _NULL,
    str: {"type": ["string", "number", "boolean"]},  # An editor sees a number in `1.10`, where we read text.
    int: {"type": "integer"},
    float: {"type": "number"},
    bool: {"anyOf": [{"type": "boolean"}, {"enum": ["yes", "no", "on", "off"]}]},
}


def json_schema(shape: type[Spec]) -> Schema:
    definitions: dict[str, Schema] = {}
    root = _Writer(definitions).fields(shape)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}


class _Writer:
    def __init__(self, definitions: dict[str, Schema]) -> None:
        self._definitions = definitions
        self._names: dict[type, str] = {}

    def of(self, shape: Any) -> Schema:
        origin = get_origin(shape)
        arguments = get_args(shape)
        if origin in UNIONS:
            return {"anyOf": [self.of(option) for option in arguments]}
        if origin is Annotated:
            return dict(arguments[1].schema)
        if origin is Literal:
            return {"enum": list(arguments)}
        if origin is list:
            return {"anyOf": [{"type": "array", "items": self.of(arguments[0])}, self.of(arguments[0])]}
        if origin is dict:
            return {"type": "object", "additionalProperties": {"anyOf": [self.of(arguments[1]), _NULL]}}
        if shape in _SCALARS:
            return _SCALARS[shape]
        if shape not in self._names:
            name = shape.__name__
            if name in self._names.values():
                name += str(len(self._names))
            self._names[shape] = name  # First, since a shape may hold itself.
            self._definitions[name] = self.named(shape) if issubclass(shape, Named) else self.spec(shape)
        return {"$ref": f"#/$defs/{self._names[shape]}"}

    def named(self, shape: type[Named]) -> Schema:
        choices = {name: {"anyOf": [self.of(shape.shape(name)), _NULL]} for name in shape.choices()}
        one_key = {"minProperties": 1, "maxProperties": 1, "additionalProperties": False}
        return {"anyOf": [{"enum": list(choices)}, {"type": "object", "properties": choices, **one_key}]}

    def spec(self, shape: type[Spec]) -> Schema:
        whole = self.fields(shape)
        if not shape.shorthand:
            return whole
        return {"anyOf": [whole, self.of(keys_of(shape)[shape.shorthand].type)]}

    def fields(self, shape: type[Spec]) -> Schema:
        # Nothing is required and null is allowed, since a case holds only what it changes or removes.
        properties: dict[str, Schema] = {}
        for key, field in keys_of(shape).items():
            properties[key] = {"anyOf": [self.of(field.type), _NULL]}
            if description := _description(shape, field.name):
                properties[key]["description"] = description
        described = {"description": inspect.cleandoc(shape.__doc__)} if shape.__doc__ else {}
        return {**described, "type": "object", "properties": properties, "additionalProperties": False}


def _description(shape: type[Spec], field: str) -> str:
    """What each variant that has the field says of it."""
    classes = [base for one in [shape, *variants_of(shape).values()] for base in one.__mro__ if issubclass(base, Spec)]
    said = [_field_docs(one).get(field) for one in classes]
    return " ".join(dict.fromkeys(filter(None, said)))


@cache
def _field_docs(shape: type) -> dict[str, str]:
    """Python drops the strings that follow fields, so they are read from the source."""
    try:
        [definition] = ast.parse(inspect.getsource(shape)).body
    except (OSError, TypeError):  # A shape that was made from a rule's signature.
        return {}
    assert isinstance(definition, ast.ClassDef)
    return {
        ast.unparse(field.target): " ".join(str(text.value.value).split())
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr) and isinstance(text.value, ast.Constant)
    }
