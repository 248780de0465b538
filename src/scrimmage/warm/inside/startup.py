"""What Python has run as it started. Nothing could watch that, and a fork does not run it again."""

from __future__ import annotations

import os
import sys

from .steps import namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .places import Places


def problem(places: Places) -> str | None:
    if sys.implementation.name != "cpython":
        return "the team's Python is not CPython"
    if sys.gettrace() or sys.getprofile() or len(os.listdir("/proc/self/task")) > 1:
        return "a .pth file or sitecustomize starts a thread or a tracer, as coverage does; switch that off"
    files = [(namespace_of(module) or {}).get("__file__") for name, module in sys.modules.items() if name != "__main__"]
    if not sys.flags.no_site:  # Scrimmage's own runs the next one on the path, which is then in no list.
        offered = [f"{folder}/sitecustomize.py" for folder in sys.path]
        files += [file for file in offered if os.path.exists(file)]
    for file in filter(None, files):
        if not places.is_installed(file) and not file.startswith(f"{places.root}/outside/"):
            return f"Python runs your own {os.path.basename(file)} as it starts; import it from the program instead"
    return None
