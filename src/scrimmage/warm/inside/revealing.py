"""In a warm run: hands the program each module when it imports it, if the import would have gone just the same."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from _io import _IOBase
from _thread import RLock

from .program import note
from .steps import Step, Unfit, namespace_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Revealer:
    """A finder. Where a run would differ from a cold one, it tells Scrimmage and ends it, and it is made again."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._places = {name: place for place, step in enumerate(steps) for name in step.modules}
        self._taken = 0
        self._lock = RLock()
        self._notes = ""
        self._pid = 0

    def begin(self, notes: str) -> None:
        self._notes = notes
        self._pid = os.getpid()
        sys.meta_path.insert(0, self)
        atexit.register(self._spare_the_teardown)  # The first to be registered is the last to run.

    def run(self, program: Callable[[], None]) -> None:
        try:
            program()
        except SystemExit as exit:
            if not exit.code:
                self._check_all_were_imported()
            raise
        self._check_all_were_imported()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        place = self._places.get(name, -1)
        if place < self._taken:
            return None
        # The usual finders say what they would load, which may be a module of the user's by now.
        others = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None:
            spec.loader = _Loader(spec.loader, lambda: self._reveal(place, name))
        return spec

    def _reveal(self, place: int, name: str) -> None:
        with self._lock:
            if self._taken > place:  # Another thread has just done it.
                sys.modules[name] = self._steps[place].modules[name]
                return
            del sys.modules[name]  # The blank that the import system has put there.
            while self._taken <= place:
                step = self._steps[self._taken]
                self._taken += 1
                try:
                    if self._taken <= place:
                        _refuse_unless_harmless(step)
                    step.take()
                except Unfit as unfit:
                    self._give_up(step, unfit)
                except Exception as error:
                    self._give_up(step, Unfit("", f"does something that could not be done again: {error!r}"))

    def _check_all_were_imported(self) -> None:
        """What a package has put into another's registry cannot be taken back, so a run must import it too."""
        for step in self._steps[self._taken :] if os.getpid() == self._pid else ():
            try:
                _refuse_unless_harmless(step)
            except Unfit as unfit:
                self._give_up(step, unfit)

    def _give_up(self, step: Step, unfit: Unfit) -> None:
        # Part of a package cannot be left out, since its modules refer to each other.
        package = unfit.package if unfit.package in step.modules else ""
        note(self._notes, {"number": step.number, "module": step.name, "package": package, "reason": unfit.reason})
        os._exit(1)

    def _spare_the_teardown(self) -> None:
        """Python takes apart the modules that it finds in `sys.modules`, which takes longer than many a run."""
        for thing in gc.get_objects():  # Only those that the run has made.
            if issubclass(type(thing), _IOBase):
                try:
                    thing.flush()  # Nothing else will, if only a module that stays whole refers to it.
                except Exception:
                    continue
        for step in self._steps[: self._taken]:
            for name, module in step.modules.items():
                if sys.modules.get(name) is module and namespace_of(module) is not None:
                    del sys.modules[name]


def _refuse_unless_harmless(step: Step) -> None:
    if step.by_user and not step.is_standard:
        raise Unfit(step.name.partition(".")[0], "is imported by some runs only, or at another time")


class _Loader:
    """To whoever only asks for a module's spec, it is the real loader."""

    def __init__(self, real: object, reveal: Callable[[], None]) -> None:
        self._real = real
        self._reveal = reveal

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, blank: Any) -> None:
        name = blank.__spec__.name
        self._reveal()
        vars(blank).update(namespace_of(sys.modules[name]) or {})  # Whoever loads by hand keeps the blank.

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)
