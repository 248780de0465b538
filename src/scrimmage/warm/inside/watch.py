"""Watches one step in a warm parent. What it reads becomes a condition, and what it does an effect or a refusal."""

from __future__ import annotations

import sys
from functools import partial
from types import CodeType

from . import facts, generators
from .calls import Calls
from .facts import Fact
from .files import Files
from .holdings import Holdings
from .program import as_importlib
from .steps import Unfit
from .variables import watch_arguments, watch_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

    from .output import Output
    from .witness import Witness

_REFUSED = {
    **dict.fromkeys(["socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"], "uses the network"),
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.fork"], "starts a program"),
    **dict.fromkeys(["os.symlink", "os.link"], "makes a link"),
    **dict.fromkeys(["sys.settrace", "sys.setprofile"], "traces the program"),
    "os.chdir": "changes the working directory",
    "builtins.input": "reads the input",
}
EVENTS = frozenset({"exec", *_REFUSED, *Files.EVENTS})


class Watch:
    """Making one puts its stand-ins in place, so `observe` must follow."""

    def __init__(self, witness: Witness, output: Output, left_out: Collection[str], per_run: Collection[str]) -> None:
        self._witness = witness
        self._output = output
        self._left_out = left_out
        self._sought: set[str] = set()
        self._states = generators.states()
        self._variables_set: Fact | None = Fact(facts.variables_set, None, "")
        self.codes: list[CodeType] = []
        """All that ran."""
        for reader in (facts.import_path, facts.import_hooks, facts.warning_filters):
            witness.read(reader, None)

        self._holdings = Holdings(witness)
        self.files = Files(witness)
        self.calls = Calls(witness, output)
        watch_variables(witness, per_run)
        watch_arguments(witness)
        importlib = sys.modules["_frozen_importlib"]
        witness.replace(importlib, "_load_unlocked", self._loader(importlib._load_unlocked))
        sys.meta_path.insert(0, self)
        witness.at_the_end.append(partial(sys.meta_path.remove, self))

    def observe(self, work: Callable[[], object]) -> None:
        witness = self._witness
        failure = None
        with witness:
            try:
                work()
            except Unfit:
                pass
            except BaseException as error:
                failure = error
        self._output.record(witness.step)
        self.files.record()
        # A run tries an optional import again by itself, so that must not have done anything yet.
        if failure and (witness.step.redo or not isinstance(failure, ImportError)):
            witness.blame([], f"raises {failure!r:.200}")
        for folder in sys.path:
            if not witness.places.is_installed(folder):
                witness.read(facts.shadows, (folder, frozenset(self._sought)))
        self._holdings.blame()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        self._sought.add(name)

    def audit(self, event: str, arguments: Any, caller: str) -> None:
        """For each of `EVENTS`."""
        if not self._witness.is_on:
            return
        if event in _REFUSED:
            self._witness.refuse(_REFUSED[event])
        elif event == "exec":
            self.codes += [code for code in arguments if type(code) is CodeType]
        elif "importlib" not in caller:  # What that looks at is checked as part of the import path.
            self._witness.unseen(self.files.audit, event, arguments)

    def _loader(self, load: Callable[[Any], Any]) -> Any:
        witness = self._witness

        def load_watched(spec: Any) -> Any:
            witness.unseen(self._admit, spec)
            witness.loading.append(spec)
            try:
                module = load(spec)
                witness.unseen(self._on_loaded, spec, module)
                return module
            finally:
                witness.loading.pop()

        return as_importlib(load_watched)

    def _admit(self, spec: Any) -> None:
        witness = self._witness
        if spec.name.partition(".")[0] in self._left_out:
            witness.refuse("")
        if not witness.places.holds(spec):
            witness.refuse(f"imports your own module {spec.name}")
        if spec.has_location:
            self.files.installed.update([spec.origin, spec.origin.rpartition("/")[0]])

    def _on_loaded(self, spec: Any, module: Any) -> None:
        witness = self._witness
        self.calls.watch(spec.name, module)
        if witness.places.is_standard(spec.origin):
            return
        if self._variables_set and str(spec.origin).endswith(".so"):
            self._variables_set.package = witness.package
            witness.step.facts.append(self._variables_set)
            self._variables_set = None
        self._holdings.look()
        states = generators.states()
        for name, state in self._states.items():
            if states.get(name) != state:
                witness.read(generators.is_used, name)
        self._states = states
