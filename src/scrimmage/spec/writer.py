"""Specs back into data that reads as the same spec."""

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
        data = {}
        for key, field in keys_of(type(value)).items():
            default = field.default if field.default_factory is NODEFAULT else field.default_factory()
            if (item := getattr(value, field.name)) != default:
                data[key] = dump(item)
        if len(data) == 1 and isinstance(bare := data.get(str(value.shorthand)), str | int | float | list):
            return bare
        return data
    if isinstance(value, dict):
        return {key: dump(item) for key, item in value.items()}
    return [dump(item) for item in value] if isinstance(value, list | tuple) else value


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        spelt = Scalar(text)
        spelt.plain = True
        style = "|" if "\n" in text else None if spelt.value == text else "'"
        if not text.replace("\n", "").isprintable():  # YAML would fold some of these, unless they are escaped.
            style = '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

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
