"""A stand-in value for a reply whose shape a client dictates."""

from typing import Any

_PLAIN: dict[str, Any] = {"string": "example", "integer": 1, "number": 1, "boolean": False, "null": None}
_MAX_DEPTH = 8


def example(schema: Any) -> Any:
    """A small value that fits a JSON Schema, in standard spelling or Gemini's."""
    return _example(schema, schema, 0)


def _example(schema: Any, root: Any, depth: int) -> Any:
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return {}
    reference = schema.get("$ref")
    if isinstance(reference, str):
        target = root
        for key in reference.split("/")[1:]:
            target = target.get(key) if isinstance(target, dict) else None
        return _example(target, root, depth + 1)
    if "const" in schema:
        return schema["const"]
    for key in ("enum", "anyOf", "oneOf", "allOf"):
        choices = schema.get(key)
        if isinstance(choices, list) and choices:
            return choices[0] if key == "enum" else _example(choices[0], root, depth + 1)
    properties = schema.get("properties")
    if isinstance(properties, dict):
        return {name: _example(inner, root, depth + 1) for name, inner in properties.items()}
    kind = schema.get("type")
    if isinstance(kind, list) and kind:
        kind = kind[0]
    kind = str(kind).lower()
    if kind == "array":  # One item shows the shape. Lists further in stay empty, as they tend to refer to others.
        return [_example(schema.get("items"), root, depth + 1)] if depth < 2 else []
    return _PLAIN.get(kind, {})
