"""The fields that a tool written in Python picks from a body, read from its source.

That is quicker than learning them from its errors. And some frameworks hide those, while `.get()` raises none.
"""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from scrimmage.search.incident.shapes import Shape, ShapePath, with_part

_MOST_FILES = 2000
_OF_A_MAP = ("get", "items", "keys", "values", "json")

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def shape_read_by(tool: str, folder: Path) -> Shape:
    """None if no function of its name is found, or if that picks nothing."""
    for file in islice(_sources(folder), _MOST_FILES):
        with suppress(OSError, SyntaxError, ValueError, RecursionError):
            source = file.read_bytes()
            if f"def {tool}(".encode() in source:
                return _shape(tool, ast.parse(source))
    return None


def _sources(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if _is_the_users(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(files) if name.endswith(".py"))


def _is_the_users(folder: Path) -> bool:
    return not (folder.name.startswith((".", "node_modules")) or os.path.exists(folder / "pyvenv.cfg"))


def _shape(tool: str, module: ast.Module) -> Shape:
    """The tool may leave the picking to a function beside it."""
    functions = {node.name: node for node in ast.walk(module) if isinstance(node, _Function)}
    named = [node.id for node in ast.walk(functions.get(tool, ast.Pass())) if isinstance(node, ast.Name)]
    reader = _Reader()
    for name in dict.fromkeys([tool, *named]):
        if name in functions:
            reader.visit(functions[name])
    return None if reader.shape in (int, str) else reader.shape


class _Reader(ast.NodeVisitor):
    """Follows what a call returns through names, loops, `[...]` and `.get(...)`."""

    def __init__(self) -> None:
        self.shape: Shape = int
        self._names: dict[str, ShapePath] = {}

    def generic_visit(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                self._bind(name, self._path(value))
            case ast.For(ast.Name(name), items) | ast.comprehension(ast.Name(name), items):
                path = self._path(items)
                self._bind(name, None if path is None else (*path, 0))
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                for loop in node.generators:  # Its names are used before they are bound.
                    self.visit(loop)
            case ast.Attribute(value, method) if method not in _OF_A_MAP:
                self._note(self._path(value), str)
            case ast.Subscript(value, ast.Slice()):
                self._note(self._path(value), str)
            case ast.expr():
                self._note(self._path(node), int)
        super().generic_visit(node)

    def _bind(self, name: str, path: ShapePath | None) -> None:
        self._names.pop(name, None)
        if path is not None:
            self._names[name] = path

    def _path(self, node: ast.expr) -> ShapePath | None:
        match node:
            case ast.Name(name):
                return self._names.get(name)
            case ast.Subscript(whole, ast.Constant(key)) | ast.Call(
                ast.Attribute(whole, "get"), [ast.Constant(key), *_]
            ):
                path = self._path(whole)
                return None if path is None else (*path, key if isinstance(key, str) else 0)
            case ast.Await(inner) | ast.Subscript(inner, ast.Slice()) | ast.BoolOp(ast.Or(), [inner, *_]):
                return self._path(inner)
            case ast.Call(ast.Attribute(_, "json" | "load" | "loads") | ast.Name()):
                return ()
        return None

    def _note(self, path: ShapePath | None, end: Shape) -> None:
        if path and any(isinstance(step, str) for step in path):  # Any call may return a list.
            self.shape = with_part(self.shape, path, end, only_for=(None, int))
