"""In a warm run: hands the program each module when it imports it, if the import would have gone just the same."""

from __future__ import annotations

import os
import sys
from _thread import RLock

from .program import as_importlib, note
from .steps import Step, Unfit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Revealer:
    """Where a run would differ from a cold one, it tells Scrimmage and ends the run, which is then made again."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._places = {name: place for place, step in enumerate(steps) for name in step.modules}
        self._taken = 0
        self._lock = RLock()
        self._notes = ""

    def begin(self, notes: str) -> None:
        """A finder would not do: two threads could then load one module between them."""
        self._notes = notes
        importlib: Any = sys.modules["_frozen_importlib"]
        load = importlib._find_and_load_unlocked

        def _find_and_load_unlocked(name: str, *more: Any) -> Any:
            if name in self._places:
                self._reveal(name)
                if sys.modules.get(name) is not None:  # Or else the program has removed it, to load it anew.
                    return sys.modules[name]
            return load(name, *more)

        importlib._find_and_load_unlocked = as_importlib(_find_and_load_unlocked)

    def check_all_were_imported(self) -> None:
        """What a package has put into another's tables cannot be taken back, so a run must import it too."""
        for step in self._steps[self._taken :]:
            self._pass_over(step)

    def hide(self) -> None:
        for step in self._steps[: self._taken]:
            for name, module in step.modules.items():
                if sys.modules.get(name) is module:
                    del sys.modules[name]

    def _reveal(self, name: str) -> None:
        """After its package, and with all the steps before it, since it may build on any of them."""
        if "." in name:
            self._reveal(name.rpartition(".")[0])
        place = self._places.get(name, -1)
        with self._lock:
            while self._taken <= place:
                step = self._steps[self._taken]
                self._taken += 1
                if self._taken <= place:
                    self._pass_over(step)
                try:
                    step.take()
                except Unfit as unfit:
                    self._give_up(step, unfit.package, unfit.reason)
                except Exception as error:
                    self._give_up(step, "", f"does something that could not be done again: {error!r}")

    def _pass_over(self, step: Step) -> None:
        if step.by_user and not step.is_standard:
            self._give_up(step, step.name.partition(".")[0], "is made by some runs only, or at another time")

    def _give_up(self, step: Step, package: str, reason: str) -> None:
        if package not in step.modules:  # Part of a package cannot be left out, since its modules refer to each other.
            package = ""
        note(self._notes, {"number": step.number, "module": step.name, "package": package, "reason": reason})
        os._exit(1)
