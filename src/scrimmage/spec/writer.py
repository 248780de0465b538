"""Specs back into data that reads as the same spec."""

from functools import cache
from typing import Any

import yaml
from msgspec import NODEFAULT

from scrimmage.spec.base import Named, Spec, keys_of
from scrimmage.spec.nodes import Scalar


def dump(value: Any) -> Any:
    """Plain data in its shortest spelling: defaults are left out, and shorthands are used."""
    if isinstance(value, Named):
        settings = dump(value.settings)
        return value.name if settings == {} else {value.name: settings}
    if isinstance(value, Spec):
        return _dump_spec(value)
    if isinstance(value, dict):
        return {key: dump(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [dump(item) for item in value]
    return value


def _dump_spec(spec: Spec) -> Any:
    data = {}
    for key, name, default in _defaults_of(type(spec)):
        value = getattr(spec, name)
        if value != default:
            data[key] = dump(value)
    if spec.shorthand and list(data) == [spec.shorthand]:
        bare = data[spec.shorthand]
        if isinstance(bare, str | int | float | list):
            return bare
    return data


@cache
def _defaults_of(shape: type[Spec]) -> list[tuple[str, str, Any]]:
    """Each field's key, name and default."""
    defaults = []
    for key, field in keys_of(shape).items():
        default = field.default if field.default_factory is NODEFAULT else field.default_factory()
        defaults.append((key, field.name, default))
    return defaults


def _style_for(text: str) -> str | None:
    """YAML's sign for how the text is quoted; None where it needs no quotes to be read as this text."""
    if not text.replace("\n", "").isprintable():  # YAML would fold some of these, unless they are escaped.
        return '"'
    if "\n" in text:
        return "|"
    unquoted = Scalar(text)
    unquoted.plain = True
    return None if unquoted.value == text else "'"


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, _style_for(text))

    def serialize(self, node: yaml.Node) -> None:
        if isinstance(node, yaml.CollectionNode):
            node.flow_style = False  # However short, the outermost level is a block, so that pieces can be joined.
        super().serialize(node)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # People indent a list under its key.

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def to_yaml(data: Any) -> str:
    """YAML for a person to read and commit."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120, default_flow_style=None)
