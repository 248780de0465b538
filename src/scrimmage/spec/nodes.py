"""YAML as a tree of untyped nodes that remember where they stood."""

import math
import re
from pathlib import Path
from typing import Any, TypeAlias, cast

import yaml
from msgspec import Struct

from scrimmage.spec.problems import Mark, Problem, SpecError
from scrimmage.text.decoding import decode_text

MAX_FILE_BYTES = 16 * 2**20
MAX_NODES = 1_000_000
MAX_DEPTH = 100

_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(_NULLS),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(?P<float>(\.[0-9]+)?([eE][-+]?[0-9]+)?)")


class Scalar(str):
    """A value as it was spelt. `plain` says that it had no quotes, so it may be a number, a boolean or null."""

    mark: Mark | None = None
    plain = False
    beside: frozenset[str] = frozenset()
    """For a key: those of the map that it was written in, before any merge."""

    @property
    def value(self) -> str | int | float | bool | None:
        """What the scalar means where no type is asked for. Only JSON's spellings are special: `no` is text."""
        if not self.plain:
            return str(self)
        if self in _WORDS:
            return _WORDS[self]
        number = _NUMBER.fullmatch(self)
        if number and math.isfinite(float(self)):
            return float(self) if number["float"] else int(self)
        return str(self)


class Seq(list["Node"]):
    mark: Mark | None = None


class Map(dict[str, "Node"]):
    """Its keys are `Scalar`s when they came from a file."""

    mark: Mark | None = None


Node: TypeAlias = Scalar | Seq | Map


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.plain and node in _NULLS


def items_of(node: Node | None) -> list[Node]:
    """Wherever a list is wanted, one bare item will do, and null is none."""
    if node is None or is_null(node):
        return []
    return node if isinstance(node, Seq) else [node]


def to_data(node: Node) -> Any:
    if isinstance(node, Map):
        return {str(key): to_data(value) for key, value in node.items()}
    if isinstance(node, Seq):
        return [to_data(item) for item in node]
    return node.value


def to_node(data: Any, mark: Mark | None = None) -> Node:
    """Python data as nodes, blamed on `mark`. Nodes inside the data keep their own places."""
    node: Node
    if isinstance(data, Scalar | Seq | Map):
        return data
    if isinstance(data, dict):
        node = Map({str(key): to_node(value, mark) for key, value in data.items()})
    elif isinstance(data, list | tuple):
        node = Seq(to_node(item, mark) for item in data)
    else:
        node = Scalar("null" if data is None else str(data))
        node.plain = data is None or isinstance(data, int | float)
    node.mark = mark
    return node


def parse_file(path: Path, problems: list[Problem] | None = None) -> list[Node]:
    """The documents of a YAML or JSON file; see `parse_text`."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SpecError([Problem(None, f"{path}: {error.strerror}")]) from None
    if len(raw) > MAX_FILE_BYTES:
        message = f"{path}: the file is larger than {MAX_FILE_BYTES >> 20} MiB"
        raise SpecError([Problem(None, message, "move long texts out with $file, or split it")])
    try:
        text = decode_text(raw)
    except UnicodeDecodeError as error:
        readable = raw[: error.start].decode(errors="replace")
        mark = _mark_at(str(path), raw.decode(errors="replace"), len(readable))
        raise SpecError([Problem(mark, "the file is not UTF-8 or UTF-16", "save it as UTF-8")]) from None
    return parse_text(text, str(path), problems)


def parse_text(text: str, file: str, problems: list[Problem] | None = None) -> list[Node]:
    """The documents in `text`. Mistakes that leave the rest readable go to `problems`, if given; others are raised."""
    builder = _Builder(text, file)
    try:
        documents = builder.documents()
    except yaml.MarkedYAMLError as error:
        message = f"this is not valid YAML: {' '.join(filter(None, [error.context, error.problem]))}"
        fix = "indent with spaces, and put quotes round text that has any of : # * { ["
        raise SpecError([Problem(builder.mark(error.problem_mark), message, fix)]) from None
    except yaml.reader.ReaderError as error:
        character = chr(max(0, error.character))
        mark = _mark_at(file, text, max(0, text.find(character)))
        raise SpecError([Problem(mark, "a control character cannot stand in YAML", "remove it")]) from None
    if problems is not None:
        problems.extend(builder.problems)
    elif builder.problems:
        raise SpecError(builder.problems)
    return documents


def _mark_at(file: str, text: str, index: int) -> Mark:
    line_start = text.rfind("\n", 0, index) + 1
    return Mark(file, text, line=text.count("\n", 0, index), column=index - line_start)


class _Anchored(Struct, frozen=True):
    node: Node
    size: int
    """How many values it holds, with its aliases expanded."""
    height: int


class _Builder:
    """Builds nodes from the parser's events, so that size and depth are refused before memory is spent."""

    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.anchors: dict[str, _Anchored] = {}
        self.size = 0
        self.deepest = 0
        self.problems: list[Problem] = []

    def mark(self, place: Any) -> Mark:
        return Mark(self.file, self.text, place.line, place.column)

    def documents(self) -> list[Node]:
        return [self.node(next(self.events), 0) for event in self.events if isinstance(event, yaml.DocumentStartEvent)]

    def node(self, event: Any, depth: int) -> Node:
        mark = self.mark(event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                fix = "put quotes round text that starts with *"
                raise SpecError([Problem(mark, f"no complete anchor is called &{event.anchor}", fix)])
            anchored = self.anchors[event.anchor]
            self.grow(anchored.size, depth + anchored.height, mark)
            return anchored.node
        node: Node
        size_before = self.size
        deepest_before = self.deepest
        self.deepest = depth
        self.grow(1, depth, mark)
        if isinstance(event, yaml.ScalarEvent):
            node = Scalar(event.value)
            node.plain = not event.style and event.tag is None
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Seq(self.children(depth))
        else:
            node = self.mapping(self.children(depth))
        node.mark = mark
        if event.anchor:
            self.anchors[event.anchor] = _Anchored(node, size=self.size - size_before, height=self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return node

    def grow(self, size: int, depth: int, mark: Mark) -> None:
        self.size += size
        self.deepest = max(self.deepest, depth)
        if self.size > MAX_NODES:
            message = f"with its aliases expanded, the file holds more than {MAX_NODES:,} values"
            raise SpecError([Problem(mark, message, "use fewer aliases, or split the file")])
        if depth > MAX_DEPTH:
            raise SpecError([Problem(mark, f"values are nested more than {MAX_DEPTH} deep", "flatten them")])

    def children(self, depth: int) -> list[Node]:
        children = []
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            children.append(self.node(event, depth + 1))
        return children

    def mapping(self, children: list[Node]) -> Map:
        own = Map()
        inherited = Map()
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                self.problems.append(Problem(key.mark, "a key must be text", "put quotes round it"))
            elif key == "<<" and key.plain:
                parents = value if isinstance(value, Seq) else [value]
                for parent in reversed(parents):  # The first wins.
                    if isinstance(parent, Map):
                        inherited.update(parent)
                    else:
                        self.problems.append(Problem(parent.mark, "only a map can be merged with <<"))
            elif key in own:
                self.problems.append(Problem(key.mark, f'the key "{key}" appears twice', "remove one, or merge them"))
            else:
                own[key] = value
        written = frozenset(map(str, own))
        for name in own:
            cast(Scalar, name).beside = written
        return Map({**inherited, **own}) if inherited else own
