"""A first run: the program imports everything itself, and each import is noted with what surrounded it."""

from __future__ import annotations

import atexit
import os
import sys

from . import schemas
from .program import Program, note, show_as

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any


def prepare(order: dict[str, Any]) -> Callable[[], None]:
    program = Program(order["launch"])
    show_as(order["launch"]["words"])
    recorder = Recorder(order["notes"])
    sys.meta_path.insert(0, recorder)
    atexit.register(recorder.note_schemas)
    return program.run


class Recorder:
    """A finder that finds nothing."""

    def __init__(self, notes: str) -> None:
        self._notes = notes
        self._pid = os.getpid()
        self._raw = dict(vars(os.environ)["_data"])
        self._env = dict(os.environ)
        self._path: list[str] = []

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame = sys._getframe(1)
        is_import = frame.f_back and frame.f_back.f_code.co_name == "_find_and_load_unlocked"
        if not is_import or os.getpid() != self._pid:
            return
        importer = _outside_importlib(frame)
        seen = {
            "name": name,
            "within": _module_being_run(importer),
            "importer": str(importer.f_globals.get("__name__")),
            "file": importer.f_code.co_filename,
            "line": importer.f_lineno or 1,
        }
        note(self._notes, {**seen, **self._changes()})

    def note_schemas(self) -> None:
        if os.getpid() == self._pid:
            note(self._notes, schemas.built())

    def _changes(self) -> dict[str, object]:
        changes: dict[str, object] = {}
        raw = vars(os.environ).get("_data", self._raw)  # Far cheaper to compare than its decoded form.
        if raw != self._raw:
            self._raw = dict(raw)
            env = dict(os.environ)
            changes["env"] = {
                name: env.get(name) for name in {*env, *self._env} if env.get(name) != self._env.get(name)
            }
            self._env = env
        if sys.path != self._path:
            self._path = sys.path[:]
            changes["path"] = [entry for entry in sys.path if isinstance(entry, str)]
        return changes


def _outside_importlib(frame: FrameType) -> FrameType:
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return frame


def _module_being_run(frame: FrameType | None) -> str:
    """The innermost one whose import has not ended, if any."""
    while frame and frame.f_code.co_name != "_load_unlocked":
        frame = frame.f_back
    return str(frame.f_locals["spec"].name) if frame else ""
