"""Whether a run would have seen an event, had it happened. If not, a count of none says nothing."""

from collections.abc import Mapping

from scrimmage.history import Event, History
from scrimmage.history.payloads.team import MessageRead, MessageSent
from scrimmage.history.tasks import REVIEWS
from scrimmage.history.views import run_info

_OF_MESSAGES = {MessageSent.TYPE, MessageRead.TYPE, *REVIEWS}


class Sight:
    def __init__(self, history: History, synonyms: Mapping[str, str]) -> None:
        """`synonyms` has other names for events, in lower case, each with Scrimmage's."""

        def ours(names: list[str] | None) -> set[str]:
            return {synonyms.get(name.lower(), name) for name in names or ()}

        info = run_info(history)
        self._history = history
        self._visible = ours(info.visible)
        self._renamed = ours([name.lower() for name in info.renamed or ()])
        self._hears_any_name = "*" in self._visible or _has_own_log(history)

    def sees(self, *types: str) -> bool:
        """Any of these."""
        if any(type in self._visible or type in self._history.types for type in types):
            return True
        return self._hears_any_name and self._renamed.isdisjoint(types)

    def count(self, found: int, *types: str) -> int | None:
        """`found` was counted among events of these types."""
        return found if found or self.sees(*types) else None


def _has_own_log(history: History) -> bool:
    """Whether any event came under the team's own name for it.

    Streams that were picked by name may be only mailboxes, and the first release did not note its sources.
    """
    made = {*_OF_MESSAGES, *(run_info(history).visible or ())}
    return any(event.type not in made and _is_logged(event) for event in history)


def _is_logged(event: Event) -> bool:
    if event.source == "redis":
        return not event.data.keys() >= {"to", "text"}  # `type` may have made it of a message.
    return event.source == "file"
