"""The settings of the process that an import may change: they are put back, and changed again when a run imports."""

from __future__ import annotations

import signal
import sys
from functools import partial

from . import facts
from .facts import Fact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .steps import Step

_SIGNALS = sorted(signal.valid_signals())
_NEW_LOGGER: dict[str, Any] = {"level": 0, "propagate": True, "disabled": False, "handlers": [], "filters": []}


def filters() -> list[Any]:
    found: list[Any] = getattr(sys.modules.get("warnings"), "filters", sys.modules["_warnings"].filters)
    return found


_LISTS: list[Callable[[], list[Any]]] = [lambda: sys.path, lambda: sys.meta_path, lambda: sys.path_hooks, filters]


class Settings:
    """Made before a step."""

    def __init__(self) -> None:
        self._lists = [get()[:] for get in _LISTS]
        self._handlers = list(map(signal.getsignal, _SIGNALS))
        self._loggers = {logger: _set_up_of(logger) for logger in _loggers()}
        self._root_handlers = Fact(facts.log_handlers, "", "")

    def record(self, step: Step, logged: dict[tuple[str, int], str]) -> None:
        """`logged` has each logger and level that the step has logged at, with the package that did."""
        for get, before in zip(_LISTS, self._lists):
            _record_list(step, get, before)
        for number, handler in zip(_SIGNALS, self._handlers):
            if signal.getsignal(number) is not handler:
                step.undo.append(partial(signal.signal, number, handler))
                step.redo.append(partial(signal.signal, number, signal.getsignal(number)))
        for logger in _loggers():
            self._record_logger(step, logger)
        if self._root_handlers.difference():  # `basicConfig` does nothing if the program has called it first.
            step.facts.append(self._root_handlers)
        for (name, level), package in logged.items():  # Checked once the step's own set-up of logging is in place.
            step.redo.append(Fact(facts.is_logged, (name, level), package).check)
            if facts.is_logged((name, level)):
                step.redo.append(Fact(facts.log_handlers, name, package).check)

    def _record_logger(self, step: Step, logger: Any) -> None:
        before = self._loggers.get(logger, _NEW_LOGGER)
        if logger not in self._loggers and logger.parent is None:
            before = {**before, "level": sys.modules["logging"].WARNING}
        for name, now in _set_up_of(logger).items():
            if now == before[name]:
                continue
            if isinstance(now, list):
                _record_list(step, partial(getattr, logger, name), before[name])
                continue
            change = logger.setLevel if name == "level" else partial(setattr, logger, name)
            step.undo.append(partial(change, before[name]))
            step.redo.append(partial(change, now))


def _loggers() -> list[Any]:
    logging = sys.modules.get("logging")
    if logging is None:
        return []
    return [logging.root, *(one for one in logging.root.manager.loggerDict.values() if hasattr(one, "level"))]


def _set_up_of(logger: Any) -> dict[str, Any]:
    set_up = {name: getattr(logger, name) for name in _NEW_LOGGER}
    return {**set_up, "handlers": logger.handlers[:], "filters": logger.filters[:]}


def _record_list(step: Step, get: Callable[[], list[Any]], before: list[Any]) -> None:
    after = get()[:]
    if after != before:
        step.undo.append(lambda: _change_list(get(), after, before))
        step.redo.append(lambda: _change_list(get(), before, after))


def _change_list(now: list[Any], before: list[Any], after: list[Any]) -> None:
    """What the run has added by itself keeps its place."""
    now[:] = changed_list(now, before, after)
    if now is filters():
        sys.modules.get("warnings", sys.modules["_warnings"]).__dict__.get("_filters_mutated", bool)()


def changed_list(now: list[Any], before: list[Any], after: list[Any]) -> list[Any]:
    first_old = next((place for place, item in enumerate(after) if item in before), 0)
    front = after[:first_old]
    back = [item for item in after[first_old:] if item not in before]
    kept = [item for item in now if item not in front + back and (item in after or item not in before)]
    return front + kept + back
