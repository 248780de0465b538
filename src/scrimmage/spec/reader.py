"""Reads nodes into the types that annotations ask for, and collects every mistake on the way."""

import math
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

from scrimmage.spec.base import Context, Invalid, Named, Spec, Tagged, keys_of, nearest, variants_of
from scrimmage.spec.nodes import Map, Node, Scalar, Seq, is_null, to_data, to_node
from scrimmage.spec.problems import Problem, SpecError

T = TypeVar("T")

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read(shape: type[T], data: Any, context: Context | None = None) -> T:
    """Nodes or plain Python data as a `shape`. Raises `SpecError` with all that is wrong."""
    reader = Reader(context or Context())
    value = reader.read(shape, to_node(data))
    if reader.problems:
        raise SpecError(reader.problems)
    return cast(T, value)


class Reader:
    """What `read` returns means nothing once `problems` has grown."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.problems: list[Problem] = []

    def read(self, shape: Any, node: Node) -> Any:
        try:
            return self._read(shape, node)
        except Invalid as invalid:
            self._blame(node, invalid)
            return None

    def _blame(self, node: Node, invalid: Invalid) -> None:
        for step in invalid.at:
            if isinstance(node, Map) and step in node:
                node = node[str(step)]
            elif isinstance(node, Seq) and isinstance(step, int) and step < len(node):
                node = node[step]
        self.problems.append(Problem(node.mark, invalid.message, invalid.fix))

    def _read(self, shape: Any, node: Node) -> Any:
        origin, arguments = get_origin(shape), get_args(shape)
        if shape is Any:
            return to_data(node)
        if origin in (Union, UnionType):
            return self._read(max(arguments, key=lambda option: _fit(option, node)), node)
        if origin is Annotated:
            return arguments[1].function(_text(node, "one value"), self.context)
        if origin is Literal:
            return _choice(_text(node, "a name"), arguments)
        if origin is list:
            items = node if isinstance(node, Seq) else [] if is_null(node) else [node]
            return [self.read(arguments[0], item) for item in items]
        if origin is dict:
            pairs = _map(node).items()
            return {self.read(arguments[0], _key(key, node)): self.read(arguments[1], value) for key, value in pairs}
        if issubclass(shape, Named):
            return self._named(shape, node)
        if issubclass(shape, Spec):
            return self._spec(shape, node)
        return None if shape is NoneType else _scalar(shape, node)

    def _named(self, shape: type[Named], node: Node) -> Named | None:
        name: Node = node
        settings: Node = to_node({}, node.mark)
        if isinstance(node, Map):
            if len(node) != 1:
                raise Invalid(f"a {shape.noun} is a name, or a map with one key", "indent its settings under the name")
            [(key, settings)] = node.items()
            name = _key(key, node)
        if (text := _text(name, f"a {shape.noun}")) not in shape.choices():
            self._blame(name, Invalid(f'no {shape.noun} is called "{text}"', nearest(text, shape.choices())))
            return None
        return shape(text, self.read(shape.shape(text), settings))

    def _spec(self, shape: type[Spec], node: Node) -> Spec | None:
        keys = keys_of(shape)
        if shape.shorthand and not is_null(node) and _is_bare(shape, node):
            node = to_node({shape.shorthand: node}, node.mark)
        given, before, values = _map(node), len(self.problems), {}
        for key, value in given.items():
            if key not in keys:
                self._blame(_key(key, node), Invalid(f'unknown key "{key}"', _fix_for(key, given, shape)))
            elif not is_null(value) or keys[key].required or keys[key].type is Any:
                values[keys[key].name] = self.read(keys[key].type, value)
        if given.keys() <= keys.keys():  # Else the missing key is most likely the misspelt one.
            for key, field in keys.items():
                if field.required and key not in given:
                    self._blame(node, Invalid(f'the key "{key}" is missing', f"add {key}"))
        if len(self.problems) > before:
            return None
        if issubclass(shape, Tagged) and variants_of(shape):
            spec = self._variant(shape, values, node)
        else:
            spec = shape(**values)
        for invalid in spec.problems(self.context):
            self._blame(node, invalid)
        return spec

    def _variant(self, shape: type[Tagged], values: dict[str, Any], node: Node) -> Spec:
        name = values[shape.tag]
        variant = shape.variants()[name]
        for key, field in keys_of(shape).items():
            if key not in keys_of(variant) and values.pop(field.name, None) is not None:
                takers = [other for other, taker in shape.variants().items() if key in keys_of(taker)]
                self._blame(node, Invalid(f"{key} means nothing to {name}", f"it goes with {', '.join(takers)}", [key]))
        return variant(**values)


def _fix_for(unknown: str, given: Map, shape: type[Spec]) -> str:
    """It never offers a key that is written beside the unknown one."""
    from difflib import get_close_matches

    keys = keys_of(shape)
    written = getattr(unknown, "beside", None) or given.keys()
    parents = {key: inner for key in keys for inner in _specs_in(keys[key].type) if unknown in keys_of(inner)}
    for key, inner in parents.items():
        if key in written:
            return _how_to_nest(unknown, key, inner, given.get(key))
    guess = next((key for key in get_close_matches(unknown.lower(), keys, n=1) if key not in written), None)
    value = given[unknown]
    wraps = isinstance(value, Map) and value and value.keys() <= keys.keys()
    if wraps and not (guess and _fit(keys[guess].type, value)):
        return "remove it, and move its keys one level up"
    if guess:
        return f"did you mean {guess}?"
    if parents:
        return f"it belongs under {' or '.join(parents)}"
    absent = [key for key in keys if key not in written]
    return f"choose from {', '.join(absent)}" if absent else "remove it"


def _specs_in(shape: Any) -> list[type[Spec]]:
    options = get_args(shape) if get_origin(shape) in (Union, UnionType) else [shape]
    return [option for option in options if isinstance(option, type) and issubclass(option, Spec)]


def _how_to_nest(unknown: str, parent: str, inner: type[Spec], value: Node | None) -> str:
    first = ""
    if inner.shorthand and inner.shorthand != unknown and not isinstance(value, Map):
        first = f"{inner.shorthand}: ..., "
    return f"it belongs under {parent}, as in {parent}: {{{first}{unknown}: ...}}"


def _is_bare(shape: type[Spec], node: Node) -> bool:
    """Whether the node stands for the shorthand field. A map does when its keys fit that field and not the spec."""
    if not isinstance(node, Map):
        return True
    keys = keys_of(shape)
    return bool(node) and not node.keys() & keys.keys() and _fit(keys[str(shape.shorthand)].type, node) > 2


def _fit(shape: Any, node: Node) -> float:
    """How well one member of a union suits a node: 0 not at all, 1 through a shorthand, 2 by kind, more by content."""
    origin, arguments = get_origin(shape), get_args(shape)
    if shape is NoneType:
        return 9 if is_null(node) else -1
    if origin in (Union, UnionType):
        return max(_fit(option, node) for option in arguments)
    if origin is list:
        return 3 if isinstance(node, Seq) else min(1, _fit(arguments[0], node))
    if origin is dict:
        return 2.5 if isinstance(node, Map) else 0
    if origin is None and issubclass(shape, Spec):
        if not isinstance(node, Map):
            return 1 if shape.shorthand or issubclass(shape, Named) else 0
        return 3 + len(shared) / len(node) if (shared := node.keys() & keys_of(shape).keys()) else 2
    if not isinstance(node, Scalar):
        return 0
    if origin is Literal:
        return 4 if node in arguments else 1.5
    kind = arguments[0] if origin is Annotated else shape
    return 3 if type(node.value) is kind else 2.5 if kind is str else 2.2 if kind is float else 2


def _key(key: str, holder: Node) -> Scalar:
    name = Scalar(key)  # Never plain: a key is text even when it reads `null`.
    name.mark = getattr(key, "mark", holder.mark)
    return name


def _describe(node: Node) -> str:
    if isinstance(node, Scalar):
        return "nothing" if is_null(node) else f'"{node[:60]}"'
    return "a list" if isinstance(node, Seq) else "a map"


def _map(node: Node) -> Map:
    if isinstance(node, Map):
        return node
    if is_null(node):
        return Map()
    raise Invalid(f"expected a map, found {_describe(node)}", "write key: value pairs")


def _text(node: Node, wanted: str) -> str:
    if not isinstance(node, Scalar) or (node.plain and not node):
        fix = "put quotes round text that has a colon or brackets" if node else "give it a value"
        raise Invalid(f"expected {wanted}, found {_describe(node)}", fix)
    return str(node)


def _choice(text: str, choices: tuple[str, ...]) -> str:
    for choice in choices:
        if choice.lower() == text.lower():
            return choice
    raise Invalid(f'"{text}" is not one of {", ".join(choices)}', nearest(text, choices))


def _scalar(shape: type, node: Node) -> str | bool | int | float:
    if shape is str:
        return _text(node, "text")
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}[shape]
    text = _text(node, wanted)
    try:
        value: bool | int | float = _BOOLEANS[text.lower()] if shape is bool else shape(text)
        if math.isfinite(value):
            return value
    except (KeyError, ValueError, OverflowError):
        pass
    raise Invalid(f"expected {wanted}, found {_describe(node)}", f"write {wanted}")
