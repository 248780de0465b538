"""What an import prints and warns of, which each run must show at its own import."""

from __future__ import annotations

import os
import sys
from functools import partial

from .settings import changed_list, filters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .steps import Step

_STREAMS = {1: "stdout", 2: "stderr"}


class Output:
    """Making one leads this process's output into files that have no name."""

    def __init__(self, folder: str, on_terminal: bool) -> None:
        """A package may choose its colours as it is imported, so it is told whether the runs have a terminal."""
        self._pretenders = [sys.stdout, sys.stderr] if on_terminal else []
        for stream in self._pretenders:
            vars(stream)["isatty"] = lambda: True
        for descriptor in _STREAMS:
            file = os.open(f"{folder}/output", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
            os.remove(f"{folder}/output")
            os.dup2(file, descriptor)
            os.close(file)

    def stop_pretending(self) -> None:
        for stream in self._pretenders:
            vars(stream).pop("isatty", None)

    def record(self, step: Step) -> None:
        """All that was printed since the last call."""
        for descriptor, name in _STREAMS.items():
            stream = getattr(sys, f"__{name}__")
            stream.flush()
            if size := os.fstat(descriptor).st_size:
                step.redo.append(partial(_print, stream, os.pread(descriptor, size, 0)))
                step.bindings.add(vars(sys), name, stream)
                os.ftruncate(descriptor, 0)
                os.lseek(descriptor, 0, os.SEEK_SET)

    def record_warning(self, step: Step, warning: Any, filters_before: list[Any]) -> None:
        """It is issued again, and not just printed, since the program may have asked to ignore it."""
        self.record(step)
        __import__("linecache")  # As showing it does.
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename != warning.filename:
            frame = frame.f_back
        module = frame.f_globals.get("__name__") if frame else None
        step.redo.append(partial(_warn, sys.modules["warnings"], warning, module, filters_before, filters()[:]))


def _print(stream: Any, data: bytes) -> None:
    stream.flush()
    stream.buffer.write(data)
    stream.flush()


def _warn(warnings: Any, warning: Any, module: str | None, before: list[Any], then: list[Any]) -> None:
    """Under the filters that the import had added by then."""
    with warnings.catch_warnings(module=warnings):
        warnings.filters[:] = changed_list(warnings.filters, before, then)
        place = (warning.filename, warning.lineno, module or warning.filename)
        warnings.warn_explicit(warning.message, warning.category, *place)
