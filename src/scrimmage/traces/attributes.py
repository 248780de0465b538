"""Reads a span's attributes, which are flat and may hold anything."""

from typing import Any

from scrimmage.text.json_text import as_text, json_in

_NOTHING = (None, "", "__REDACTED__")
"""The last is what OpenInference writes for content that it was told to hide."""


def first(fields: Any, *keys: str) -> Any:
    """The first of these keys that holds something."""
    if not isinstance(fields, dict):
        return None
    return next((fields[key] for key in keys if fields.get(key) not in _NOTHING), None)


def text_at(fields: Any, *keys: str) -> str:
    """As `first`, but as text, which is empty if no key holds anything."""
    return text_of(first(fields, *keys))


def text_of(value: Any) -> str:
    return "" if value is None else as_text(value)


def items(value: Any) -> list[dict[str, Any]]:
    """The maps in a list, in JSON text, or under numbered keys."""
    value = json_in(value)
    if isinstance(value, dict):
        is_numbered = all(key.isdecimal() and len(key) < 10 for key in value)
        value = [value[key] for key in sorted(value, key=int)] if is_numbered else [value]
    if not isinstance(value, list):
        return []
    return [item for item in map(json_in, value) if isinstance(item, dict)]


def numbered(attributes: dict[str, Any], *prefixes: str) -> list[dict[str, Any]]:
    """The list that was flattened into keys such as `PREFIX.0.message.role`."""
    for prefix in prefixes:
        tree: dict[str, Any] = {}
        for key, value in attributes.items():
            if key.startswith(f"{prefix}."):
                _put(tree, key[len(prefix) + 1 :].split(".", 10), value)
        places = {key: value for key, value in tree.items() if key.isdecimal()}
        if found := items(places or attributes.get(prefix)):
            return found
    return []


def flattened(attributes: dict[str, Any]) -> dict[str, Any]:
    """As they were sent, for a store such as Phoenix that gives OpenInference's attributes back as a tree."""
    flat = {}
    pending = list(attributes.items())
    while pending:
        key, value = pending.pop()
        is_a_branch = key in ("llm", "tool", "input", "output", "openinference") or key.startswith(("llm.", "openinf"))
        if is_a_branch and isinstance(value, dict | list) and not key.endswith(("arguments", "json_schema")):
            branches = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [(f"{key}.{name}", branch) for name, branch in branches]
        elif value is not None:
            flat[key] = value
    return dict(reversed(flat.items()))


def _put(tree: dict[str, Any], path: list[str], value: Any) -> None:
    """It is dropped if the path leads through another value."""
    for key in path[:-1]:
        tree = tree.setdefault(key, {})
        if not isinstance(tree, dict):
            return
    tree[path[-1]] = value
