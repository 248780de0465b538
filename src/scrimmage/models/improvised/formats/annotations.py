"""Python's spelling of types and signatures, as JSON Schema."""

import ast
from typing import Any

_PLAIN = {
    "str": "string",
    "string": "string",
    "int": "integer",
    "integer": "integer",
    "float": "number",
    "number": "number",
    "bool": "boolean",
    "boolean": "boolean",
    "dict": "object",
    "object": "object",
    "list": "array",
    "array": "array",
    "set": "array",
    "sequence": "array",
    "none": "null",
    "nonetype": "null",
}
UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)


def type_schema(annotation: str) -> dict[str, Any]:
    """Empty for a type that is not known."""
    try:
        return _schema(ast.parse(annotation.strip(), mode="eval").body)
    except UNREADABLE:
        return {}


def signature_schema(parameters: str) -> dict[str, Any] | None:
    """For what stands between a function's brackets."""
    try:
        [function] = ast.parse(f"def f({parameters}): ...").body
    except UNREADABLE:
        return None
    assert isinstance(function, ast.FunctionDef)
    arguments = function.args.args
    required = arguments[: len(arguments) - len(function.args.defaults)]
    fields = {argument.arg: _schema(argument.annotation) for argument in arguments}
    return {"type": "object", "properties": fields, "required": [argument.arg for argument in required]}


def _schema(node: ast.expr | None) -> dict[str, Any]:
    if isinstance(node, ast.BinOp):
        return {"anyOf": [_schema(node.left), _schema(node.right)]}
    if not isinstance(node, ast.Subscript):
        name = ast.unparse(node).strip("'").rpartition(".")[2].lower() if node else ""
        return {"type": _PLAIN[name]} if name in _PLAIN else {}
    inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    outer = _schema(node.value)
    match ast.unparse(node.value).rpartition(".")[2]:
        case "Literal":
            return {"enum": [one.value for one in inner if isinstance(one, ast.Constant) and _is_json(one.value)]}
        case "Optional":
            return {"anyOf": [_schema(inner[0]), {"type": "null"}]}
        case "Union":
            return {"anyOf": list(map(_schema, inner))}
    return outer | {"items": _schema(inner[0])} if outer.get("type") == "array" and inner else outer


def _is_json(value: object) -> bool:
    return isinstance(value, str | int | float)
