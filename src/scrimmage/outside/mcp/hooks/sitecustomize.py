"""Loaded before any Python program of a team that has MCP servers over stdio. It leads their start to the shims.

PATH alone misses a server that is started by its path, as with `sys.executable`, and one that pyenv or `uv run` has put
ahead of the shims. This is copied beside them, and runs in the team's own Python, which may be an old one.
"""

import os
import re
import subprocess
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from typing import Any

_HERE = os.path.dirname(__file__)
_start = subprocess.Popen.__init__


def _through_a_shim(self: Any, args: Any, *more: Any, **options: Any) -> None:
    started = args
    if isinstance(args, (list, tuple)) and args and not (options.get("shell") or options.get("executable")):
        program = os.fsdecode(args[0])
        name = re.sub(r"^python[\d.]*$", "python", os.path.basename(program))
        if os.path.exists(os.path.join(_HERE, "shims", name)):
            started = [os.path.join(_HERE, "shims", name), program, *args[1:]]
    _start(self, started, *more, **options)
    self.args = args


def _run_the_hidden_one() -> None:
    """Python loads only the first module of this name."""
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != _HERE])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


subprocess.Popen.__init__ = _through_a_shim  # type: ignore[method-assign]
_run_the_hidden_one()
