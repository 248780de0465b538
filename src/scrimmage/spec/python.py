"""Finds the function behind a `FILE.py:FUNCTION` name."""

import sys
from collections.abc import Callable
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any


def load_function(name: str, folder: Path, load: Callable[[Path], ModuleType] | None = None) -> Callable[..., Any]:
    """Runs the user's file once in this process, unless `load` does. Whatever that raises is the caller's to report."""
    file, _, attribute = name.rpartition(":")
    path = (folder / file).resolve()
    module = load(path) if load else _module(path, path.stat().st_mtime_ns)
    function: Callable[..., Any] = getattr(module, attribute)
    return function


@cache
def _module(path: Path, modified: int) -> ModuleType:
    return load_module(path)


def load_module(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"scrimmage_user_{abs(hash((path, path.stat().st_mtime_ns)))}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # So that the file can import its neighbours.
    try:
        spec.loader.exec_module(module)
    finally:
        sys.path.remove(str(path.parent))
    return module
