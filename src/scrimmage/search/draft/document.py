"""A scenario file that is changed in place, so that its author's comments and spellings stay."""

import io
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from scrimmage.spec import to_yaml
from scrimmage.text.terminal import one_line

_WIDTH = 120
_INLINE = 90
_ONE_OR_MANY = {
    "contains",
    "not_contains",
    "regex",
    "match",
    "user",
    "when",
    "sees",
    "stdout",
    "reply",
    "content",
    "from",
    "to",
    "output",
}
_UNFIT_FOR_A_LINE = re.compile(r"\\n|\[\{")
"""A line break, or a map in a list, which is hard to read on one line."""
_DATA = ("args", "say", "json", "returns", "input_schema", "body", "query")
"""What is under these keys is the team's own, so a list of one stays a list."""


class Document:
    def __init__(self, text: str = "") -> None:
        self._yaml = YAML()
        self._yaml.preserve_quotes = True
        self._yaml.brace_single_entry_mapping_in_flow_sequence = True
        self._yaml.width = 4096  # A folded line is hard to edit.
        self._yaml.indent(mapping=2, sequence=4, offset=2)
        self._top = self._yaml.load(text) or CommentedMap()
        self._added: set[tuple[str, ...]] = set()

    def change(self, before: dict[str, Any], after: dict[str, Any], at: Sequence[str] = ()) -> None:
        """Makes the least edit by which the map `at` that path, which reads as `before`, reads as `after`."""
        for key in before.keys() - after.keys():
            self._map_at(at).pop(key, None)
        for key, value in after.items():
            old = before.get(key)
            if key in before and old == value:
                continue
            written = self._map_at(at).get(key)
            if isinstance(value, dict) and value and len(at) < 3 and _is_a_section([*at, key], old, written):
                self.change(old or {}, value, [*at, key])
            elif isinstance(written, dict) and _is_one_map(old) and _is_one_map(value):
                self.change(before[key][0], value[0], [*at, key])
            elif isinstance(written, list) and isinstance(old, list) and len(written) == len(old):
                self._change_list(written, old, value, [*at, key])
            else:
                self._map_at(at)[key] = self._styled(value, [*at, key])
                self._added.add((*at, key))

    def comment(self, path: Sequence[str], text: str) -> None:
        """Above a key, if that is new."""
        if tuple(path) in self._added:
            indent = 2 * (len(path) - 1)
            lines = textwrap.wrap(one_line(text, 600), _WIDTH - indent - 2)
            self._map_at(path[:-1]).yaml_set_comment_before_after_key(path[-1], "\n".join(lines), indent)

    def text(self) -> str:
        stream = io.StringIO()
        self._yaml.dump(self._top, stream)
        return stream.getvalue()

    def _map_at(self, path: Sequence[str]) -> Any:
        holder = self._top
        for depth, key in enumerate(path, 1):
            if not isinstance(holder.get(key), dict):
                holder[key] = CommentedMap()
                self._added.add(tuple(path[:depth]))
            holder = holder[key]
            if not holder:
                holder.fa.set_block_style()
        return holder

    def _change_list(self, written: Any, old: list[Any], new: Any, path: list[str]) -> None:
        for place in reversed(range(len(old))):
            if old[place] not in new:
                del written[place]
        for place, item in enumerate(new):
            if item not in old:
                written.insert(place, self._styled(item, [*path, "-"]))

    def _styled(self, value: Any, path: list[str]) -> Any:
        node = self._yaml.load(to_yaml({"value": _shortest(value, path)}))["value"]
        _set_style(node, path)
        return node


def _is_a_section(path: list[str], old: Any, written: Any) -> bool:
    """A map whose keys are changed one by one."""
    is_a_map = isinstance(old, dict | None) and isinstance(written, dict | None)
    return is_a_map and (len(path) == 1 or path[0] == "cases")


def _is_one_map(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict)


def _shortest(value: Any, path: list[str]) -> Any:
    """Where a list may be written as its one item, it is."""
    if isinstance(value, dict):
        return {key: item if key in _DATA else _shortest(item, [*path, key]) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    items = [_shortest(item, [*path, "-"]) for item in value]
    is_an_answer = path[-2:-1] in (["script"], ["outside"], ["tools"])
    return items[0] if len(items) == 1 and (is_an_answer or path[-1] in _ONE_OR_MANY) else items


def _set_style(node: Any, path: list[str]) -> None:
    """What is short stands on one line. The items of `rules`, `steps` and `events` each get their own."""
    if not isinstance(node, CommentedMap | CommentedSeq):
        return
    is_short = len(repr(_plain(node))) + 2 * len(path) <= _INLINE and not _UNFIT_FOR_A_LINE.search(repr(_plain(node)))
    is_a_named_item = path[-1] == "-" and isinstance(node, dict) and len(node) == 1
    has_a_line_each = isinstance(node, list) and path[-1] in ("rules", "steps", "events")
    has_replies = isinstance(node, dict) and "steps" in node  # In a list on one line, a comma would split a reply.
    if (is_short or path[-1] in ("reaches", "of", "to")) and not (is_a_named_item or has_a_line_each or has_replies):
        node.fa.set_flow_style()
        return
    node.fa.set_block_style()
    children = node.items() if isinstance(node, dict) else (("-", item) for item in node)
    for key, child in children:
        _set_style(child, [*path, str(key)])


def _plain(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _plain(item) for key, item in node.items()}
    return list(map(_plain, node)) if isinstance(node, list) else node
