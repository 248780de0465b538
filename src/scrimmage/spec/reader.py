"""Reads nodes into the types that annotations ask for, and collects every mistake on the way."""

from types import NoneType
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from scrimmage.spec.base import Context, Invalid, Named, Spec, Tagged, keys_of, nearest, required_keys, variants_of
from scrimmage.spec.fit import UNIONS, Fit, best_option, fit
from scrimmage.spec.leaves import expect_choice, expect_map, expect_scalar, expect_scalar_or_choice, expect_text
from scrimmage.spec.nodes import Map, Node, Scalar, Seq, is_null, items_of, to_data, to_node
from scrimmage.spec.problems import Problem, SpecError

T = TypeVar("T")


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

    def read(self, shape: Any, node: Node, fix: str = "") -> Any:
        """`fix` replaces the usual advice for a node of the wrong kind."""
        try:
            return self._read(shape, node)
        except Invalid as invalid:
            self._blame(node, Invalid(invalid.message, fix or invalid.fix, invalid.at))
            return None

    def _read(self, shape: Any, node: Node) -> Any:
        if shape is Any:
            return to_data(node)
        if shape is NoneType:
            return None
        origin = get_origin(shape)
        if origin in UNIONS:
            return self._union(shape, node)
        arguments = get_args(shape)
        if origin is Annotated:
            parse = arguments[1]
            return parse.function(expect_text(node, "one value"), self.context)
        if origin is Literal:
            return expect_choice(node, arguments)
        if origin is list:
            return [self.read(arguments[0], item) for item in items_of(node)]
        if origin is dict:
            return self._dict(arguments[0], arguments[1], node)
        if issubclass(shape, Named):
            return self._named(shape, node)
        if issubclass(shape, Spec):
            return self._spec(shape, node)
        return expect_scalar(node, shape)

    def _union(self, shape: Any, node: Node) -> Any:
        best = best_option(shape, node)
        if best in (bool, int, float):
            literals = [option for option in get_args(shape) if get_origin(option) is Literal]
            if literals:
                return expect_scalar_or_choice(node, best, get_args(literals[0]))
        return self._read(best, node)

    def _dict(self, key_shape: Any, value_shape: Any, node: Node) -> dict[Any, Any]:
        return {
            self.read(key_shape, _key_node(key, node)): self.read(value_shape, value)
            for key, value in expect_map(node).items()
        }

    def _named(self, shape: type[Named], node: Node) -> Named | None:
        name_node: Node = node
        settings: Node = to_node({}, node.mark)
        if isinstance(node, Map):
            if len(node) != 1:
                raise Invalid(f"a {shape.noun} is a name, or a map with one key", "indent its settings under the name")
            [(key, settings)] = node.items()
            name_node = _key_node(key, node)
        name = expect_text(name_node, f"a {shape.noun}")
        if name not in shape.choices():
            self._blame(name_node, Invalid(f'no {shape.noun} is called "{name}"', nearest(name, shape.choices())))
            return None
        return shape(name, self.read(shape.shape(name), settings))

    def _spec(self, shape: type[Spec], node: Node) -> Spec | None:
        if _is_shorthand(shape, node):
            node = to_node({shape.shorthand: node}, node.mark)
        problems_before = len(self.problems)
        values = self._fields(shape, node)
        if len(self.problems) > problems_before:
            return None
        if issubclass(shape, Tagged) and variants_of(shape):
            spec = self._variant(shape, values, node)
        else:
            spec = shape(**values)
        for invalid in spec.problems(self.context):
            self._blame(node, invalid)
        return spec

    def _fields(self, shape: type[Spec], node: Node) -> dict[str, Any]:
        """The values by field name. Null leaves a field at its default, unless null is a value that it can hold."""
        keys = keys_of(shape)
        given = expect_map(node)
        values = {}
        for key, value in given.items():
            field = keys.get(key)
            if field is None:
                self._blame_unknown_key(key, given, shape)
            elif not is_null(value) or field.required or field.type is Any:
                values[field.name] = self.read(field.type, value, shape.hints.get(key, ""))
        if given.keys() <= keys.keys():  # Else the missing key is most likely the misspelt one.
            for key in required_keys(shape):
                if key not in given:
                    self._blame(node, Invalid(f'the key "{key}" is missing', f"add {key}"))
        return values

    def _variant(self, shape: type[Tagged], values: dict[str, Any], node: Node) -> Spec:
        name = values[shape.tag]
        variant = shape.variants()[name]
        for key, field in keys_of(shape).items():
            if key not in keys_of(variant) and values.pop(field.name, None) is not None:
                takers = [other for other, taker in shape.variants().items() if key in keys_of(taker)]
                self._blame(node, Invalid(f"{key} means nothing to {name}", f"it goes with {', '.join(takers)}", [key]))
        return variant(**values)

    def _blame_unknown_key(self, key: str, given: Map, shape: type[Spec]) -> None:
        from scrimmage.spec.hints import fix_for_unknown_key

        self._blame(_key_node(key, given), Invalid(f'unknown key "{key}"', fix_for_unknown_key(key, given, shape)))

    def _blame(self, node: Node, invalid: Invalid) -> None:
        """Points at the deepest node on the way to `invalid.at` that the file has."""
        for step in invalid.at:
            if isinstance(node, Map) and step in node:
                node = node[str(step)]
            elif isinstance(node, Seq) and isinstance(step, int) and step < len(node):
                node = node[step]
        self.problems.append(Problem(node.mark, invalid.message, invalid.fix))


def _is_shorthand(shape: type[Spec], node: Node) -> bool:
    """Whether the node stands for the shorthand field. A map does when its keys fit that field and not the spec."""
    if not shape.shorthand or is_null(node):
        return False
    if not isinstance(node, Map):
        return True
    keys = keys_of(shape)
    if not node or node.keys() & keys.keys():
        return False
    return fit(keys[shape.shorthand].type, node) > Fit.RIGHT_KIND


def _key_node(key: str, holder: Node) -> Scalar:
    node = Scalar(key)  # Never plain: a key is text even when it reads `null`.
    node.mark = getattr(key, "mark", holder.mark)
    return node
