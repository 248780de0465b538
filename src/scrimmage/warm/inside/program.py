"""Runs the team's program as `python` itself would have."""

from __future__ import annotations

import builtins
import os
import sys
from _frozen_importlib_external import SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)
_INTERRUPTED = 130


class Program:
    """Making one gives this process the program's `__main__`, arguments and import path."""

    def __init__(self, launch: dict[str, Any]) -> None:
        self._form = launch["form"]
        self._target = launch["target"]
        self._file = os.path.join(os.getcwd(), self._target)
        self._ours = sys.modules["__main__"]  # Kept, since it is still running.
        self._main = sys.modules["__main__"] = ModuleType("__main__")
        vars(self._main).update(__builtins__=builtins, __loader__=self._ours.__loader__)
        if "__annotations__" in vars(self._ours):
            self._main.__annotations__ = {}

        first = ""
        if self._form == "-m":
            first = os.getcwd()
        elif self._form == "script":
            first = os.path.dirname(os.path.realpath(self._file))
            loader = SourceFileLoader("__main__", self._file)
            vars(self._main).update(__file__=self._file, __cached__=None, __loader__=loader)
        if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
            sys.path.insert(0, first)
        self.take_arguments(launch)

    def take_arguments(self, launch: dict[str, Any]) -> None:
        sys.argv[:] = [self._target if self._form == "script" else self._form, *launch["arguments"]]
        if hasattr(sys, "orig_argv"):
            sys.orig_argv[:] = launch["words"]

    def run(self) -> None:
        try:
            if self._form == "-m":
                __import__("runpy")._run_module_as_main(self._target)
            elif self._form == "-c":
                exec(compile(self._target, "<string>", "exec", dont_inherit=True), vars(self._main))
            else:
                with open(self._file, "rb") as file:
                    source = file.read()
                exec(compile(source, self._file, "exec", dont_inherit=True), vars(self._main))
            return
        except SystemExit:
            raise
        except BaseException as error:
            uncaught = error
        trace = uncaught.__traceback__
        while trace and trace.tb_frame.f_code.co_filename.startswith(_HERE):
            trace = trace.tb_next
        sys.last_type, sys.last_value, sys.last_traceback = type(uncaught), uncaught.with_traceback(trace), trace
        sys.excepthook(type(uncaught), uncaught, trace)
        raise SystemExit(_INTERRUPTED if isinstance(uncaught, KeyboardInterrupt) else 1)


def show_as(words: list[str]) -> None:
    """Makes `ps`, and whatever else reads /proc, see the team's command in place of this one, which is longer."""
    with open("/proc/self/stat", "rb") as file:
        start, end = map(int, file.read().rpartition(b")")[2].split()[45:47])
    title = b"\0".join(map(os.fsencode, words))[: end - start - 1]
    with open("/proc/self/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), title.ljust(end - start, b"\0"), start)


def as_importlib(function: Any) -> Any:
    """Tracebacks, and a warning that names the importer, then pass over its frames as over importlib's own."""
    function.__code__ = function.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    return function


def note(path: str, value: object) -> None:
    """Tells Scrimmage something. The file is not kept open, since the team may count or close its descriptors."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    except OSError:
        return
    try:
        os.write(descriptor, f"{value!a}\n".encode())
    finally:
        os.close(descriptor)
