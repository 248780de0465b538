"""Where work can get to, for both tracers."""

from typing import Literal, NamedTuple

from scrimmage.history.history import History


class Place(NamedTuple):
    kind: Literal["agent", "tool", "outside", "file", "stdout"]
    name: str = ""

    def __str__(self) -> str:
        return self.name.partition("\n")[0] or self.kind


STDOUT = Place("stdout")


def end_of(history: History) -> int:
    """A `seq` after all events. The output and the files are read as they stood then."""
    return history.events[-1].seq + 1 if history.events else 0
