"""The end of a warm run: as Python's own for all that the run has made, but the parent's objects are not freed."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from _io import _IOBase
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .revealing import Revealer


class Ending:
    def __init__(self, revealer: Revealer, exit: Callable[[int], object] | None) -> None:
        """`exit` is that of C, which flushes what compiled code has printed."""
        self._revealer = revealer
        self._exit = exit
        self._code = 0

    def run(self, program: Callable[[], None]) -> None:
        atexit.register(self._last_handler, os.getpid())  # The first to be registered is the last to run.
        try:
            program()
        except SystemExit as exit:
            self._code = exit.code if isinstance(exit.code, int) else int(exit.code is not None)
            raise

    def _last_handler(self, pid: int) -> None:
        if self._code == 0 and os.getpid() == pid:
            self._revealer.check_all_were_imported()
        for thing in gc.get_objects():  # Only those that the run has made.
            if issubclass(type(thing), _IOBase):
                with suppress(Exception):
                    thing.flush()  # Nothing else will, if only a module that stays whole refers to it.
        self._revealer.hide()  # Python takes apart the modules that it finds in `sys.modules`.
        if self._exit:
            vars(sys)["_last"] = _Last(self._exit, self._code)


class _Last:
    """Python clears `sys` after all other modules. What it does then, a run cannot tell from an exit."""

    def __init__(self, exit: Callable[[int], object], code: int) -> None:
        self._exit = exit
        self._code = code & 0xFF
        self._streams: list[Any] = [sys.__stdout__, sys.__stderr__]

    def __del__(self) -> None:
        gc.collect()
        with suppress(OSError, ValueError, AttributeError):  # Python then ends, and reports it, in its own way.
            for stream in self._streams:
                stream.flush()
            self._exit(self._code)
