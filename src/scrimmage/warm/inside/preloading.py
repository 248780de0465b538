"""Does the imports that a first run noted, and then takes back all that a program could see of them."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import partial

from . import certificates, facts, schemas
from .namespaces import Mentions, Namespaces
from .output import Output
from .places import Places
from .settings import Settings
from .steps import Step, namespace_of
from .variables import set_variable
from .watch import EVENTS, Watch
from .witness import Witness

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SCHEMAS = "pydantic's deferred schemas"
"""A last step, which can be left out like a package."""


class Preloaded:
    """It is of no use if there are `refusals`, since an import cannot be undone: start again without those packages."""

    def __init__(self, order: dict[str, Any], places: Places) -> None:
        self._places = places
        self._left_out = set(order["left_out"])
        self._per_run = order["per_run"]
        self._output = Output(order["root"], order["launch"]["on_terminal"])
        self._watch: Watch | None = None
        self._installed: set[str] = set()
        self._namespaces = Namespaces(self._is_standard)
        self.steps: list[Step] = []
        self.refusals: dict[str, str] = {}
        sys.addaudithook(self._audit)

        path = sys.path[:]
        facts.started_with.update(os.environ)
        for number, noted in enumerate(order["imports"]):
            for name, value in noted["env"].items():
                set_variable(name, value)
            sys.path[:] = noted["path"] or sys.path
            if self._is_wanted(noted):
                self._import(number, noted)
        if _SCHEMAS not in self._left_out:
            builders = schemas.builders(order["schemas"])
            self._do(Step(len(order["imports"]), _SCHEMAS, by_user=False), partial(_call_each, builders))
        if "ssl" in sys.modules:
            certificates.defer(sys.modules["ssl"].SSLContext, self._places.is_installed)
        for step in reversed(self.steps):
            for undo in reversed(step.undo):
                undo()
        sys.path[:] = path
        self._output.stop_pretending()
        for folder in list(sys.path_importer_cache):
            if not self._places.is_installed(folder):
                del sys.path_importer_cache[folder]
        self._files = sorted({*self._installed, *filter(self._places.is_installed, path)})
        self._stamps = _stamps(self._files)

    def is_stale(self) -> bool:
        """Whether a package has changed on disk since it was imported."""
        return _stamps(self._files) != self._stamps

    def _audit(self, event: str, arguments: Any) -> None:
        """It cannot be removed, so it must cost a run little."""
        if self._watch and event in EVENTS:
            self._watch.audit(event, arguments, sys._getframe(1).f_code.co_filename)

    def _is_standard(self, space: dict[str, Any]) -> bool:
        return self._places.is_standard(getattr(space.get("__spec__"), "origin", None))

    def _is_wanted(self, noted: dict[str, Any]) -> bool:
        """An import within a module that is loaded here has been seen to by that module."""
        name = noted["name"]
        parent = name.rpartition(".")[0]
        if name in sys.modules or name.partition(".")[0] in self._left_out or (parent and parent not in sys.modules):
            return False
        return noted["within"] == "" or noted["within"] not in sys.modules

    def _import(self, number: int, noted: dict[str, Any]) -> None:
        name = noted["name"]
        spec = _find(name)
        if spec is None or not self._places.holds(spec):
            return
        step = Step(number, name, by_user=not self._places.is_installed(noted["file"]))
        # From where the program does it, since a warning names that line and is filtered by that module.
        statement = compile("\n" * (noted["line"] - 1) + f"__import__({name!r})", noted["file"], "exec")
        self._do(step, partial(exec, statement, {"__name__": noted["importer"]}))

    def _do(self, step: Step, work: Callable[[], object]) -> None:
        settings = Settings()
        witness = Witness(step, self._places)
        watch = self._watch = Watch(witness, self._output, self._left_out, self._per_run)
        watch.observe(work)
        self._watch = None
        self._installed |= watch.files.installed
        settings.record(step, watch.calls.logged)
        self._namespaces.record(step, Mentions(watch.codes))
        step.is_standard = all(self._is_standard(namespace_of(module) or {}) for module in step.modules.values())
        self.steps.append(step)

        for package, reason in witness.refusals.items():
            self.refusals.setdefault(package, reason)
            self._left_out.add(package)
        for loaded in list(sys.modules):  # So that the rest of this pass finds the others who import them.
            if loaded.partition(".")[0] in witness.refusals:
                del sys.modules[loaded]


def _call_each(builders: list[Callable[[], object]]) -> None:
    for build in builders:
        with suppress(Exception):  # The run then builds it, or fails to, by itself.
            build()


def _find(name: str) -> Any:
    parent = sys.modules.get(name.rpartition(".")[0])
    try:
        return sys.modules["_frozen_importlib"]._find_spec(name, parent and parent.__path__)
    except Exception:
        return None


def _stamps(files: list[str]) -> list[object]:
    stamps: list[object] = []
    for file in files:
        try:
            found = os.stat(file)
            stamps.append(hash((found.st_mtime_ns, found.st_size, found.st_ino)))
        except OSError:
            stamps.append(None)
    return stamps
