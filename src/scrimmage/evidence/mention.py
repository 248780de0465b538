"""One thing that a scenario names, and whether the run met it."""

from msgspec import Struct

from scrimmage.history import History


class Mention(Struct, frozen=True):
    key: str
    miss: str = ""
    """That it met nothing, and the nearest thing that did happen. Empty if it was met."""
    noun: str = ""
    """What it is counted as in a test's line of what it did not exercise."""


class Uses:
    """The script steps and mappings that the run noted as it used them."""

    def __init__(self, history: History) -> None:
        finished = history.latest("run.finished")
        noted = finished.data.get("used") if finished else None
        self._keys = None if noted is None else set(noted)

    def lacks(self, key: str) -> bool:
        """An imported run, or one from the first release, noted nothing, so nothing is held against it."""
        return self._keys is not None and key not in self._keys
