"""The calls of the standard library through which an import reaches beyond itself, and that no audit event tells of."""

from __future__ import annotations

import sys
from functools import partial

from . import generators
from .settings import filters

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .output import Output
    from .witness import Witness


class Calls:
    def __init__(self, witness: Witness, output: Output) -> None:
        self._witness = witness
        self._output = output
        self._filters = filters()[:]
        self.logged: dict[tuple[str, int], str] = {}
        """By logger and level, the package that logged."""
        for name in ("atexit", "warnings", "logging", *generators.GLOBAL):
            if name in sys.modules:
                self.watch(name, sys.modules[name])

    def watch(self, name: str, module: Any) -> None:
        """Is shown each module as soon as it is loaded."""
        witness = self._witness
        if name == "atexit":
            witness.replace(module, "register", partial(self._at_exit, module.register))
            witness.replace(module, "unregister", partial(self._at_exit, module.unregister))
        elif name == "warnings":
            witness.replace(module, "_showwarnmsg_impl", partial(self._on_warning, module._showwarnmsg_impl))
        elif name == "logging":
            witness.replace(module.Logger, "isEnabledFor", witness.before(module.Logger.isEnabledFor, self._on_log))
        elif name == "random":
            witness.replace(module.Random, "seed", witness.before(module.Random.seed, generators.note_seed))
        if name in generators.GLOBAL:
            witness.replace(
                module, "seed", witness.before(module.seed, lambda *_: witness.refuse(f"calls {name}.seed"))
            )

    def _on_log(self, logger: Any, level: int) -> None:
        self.logged.setdefault((logger.name, level), self._witness.package)

    def _on_warning(self, show: Callable[[Any], None], warning: Any) -> None:
        if self._witness.is_on:
            self._witness.unseen(self._output.record_warning, self._witness.step, warning, self._filters)
        else:
            show(warning)

    def _at_exit(self, change: Callable[..., Any], function: Any, /, *arguments: Any, **options: Any) -> Any:
        """It is put off until a run imports, so that the handlers come in their true order."""
        if not self._witness.is_on:
            return change(function, *arguments, **options)
        self._witness.step.redo.append(partial(change, function, *arguments, **options))
        return function
