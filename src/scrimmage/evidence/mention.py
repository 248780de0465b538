"""One thing that a scenario names, and whether the run met it."""

from msgspec import Struct

from scrimmage.history import History
from scrimmage.history.payloads.run import RunFinished


class Mention(Struct, frozen=True):
    key: str
    miss: str = ""
    """That it met nothing, and the nearest thing that did happen. Empty if it was met."""
    noun: str = ""
    """What it is counted as in a test's line of what it did not exercise."""
    may_be_the_cause: bool = False
    """The miss may be why a run failed, so it is told even of one that was cut short."""


class Uses:
    """The script replies and mappings that the run noted as it used them."""

    def __init__(self, history: History) -> None:
        self._keys: set[str] | None = None
        finished = RunFinished.latest(history)
        if finished and finished.used is not None:
            self._keys = set(finished.used)

    def has(self, key: str) -> bool:
        return self._keys is not None and key in self._keys

    def lacks(self, key: str) -> bool:
        """An imported run, or one from the first release, noted nothing, so nothing is held against it."""
        return self._keys is not None and key not in self._keys
