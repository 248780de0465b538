"""Whose turn it is in an entry with `in_order`, which goes by the count of requests and not by what they carry."""

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.wire.model import Prompt


class InOrder:
    """Of one entry and one agent, so that the order in which agents ask shifts nothing."""

    def __init__(self, places: int) -> None:
        self._places = places
        self._next = 0
        self._undelivered: dict[int, ModelExchange] = {}
        """By place: the request that has taken it, until its reply has arrived whole."""
        self._lost: set[int] = set()

    def place_for(self, call: ModelExchange) -> int | None:
        """A retry gets the place of its first try. None if all are taken."""
        owed = {
            place: earlier.prompt
            for place, earlier in sorted(self._undelivered.items())
            if place in self._lost or earlier.hung_up
        }
        for is_retry in (_is_the_same, _is_reworded):
            for place, prompt in owed.items():
                if is_retry(prompt, call.prompt):
                    return place
        return self._next if self._next < self._places else None

    def give(self, call: ModelExchange, place: int, replies: int = 1) -> None:
        """Several `replies` go out as one where the provider runs the tools."""

        def on_delivery(whole: bool) -> None:
            if self._undelivered.get(place) is not call:  # Its retry has come already.
                return
            if whole:
                del self._undelivered[place]
            else:
                self._lost.add(place)

        self._next = max(self._next, place + replies)
        self._undelivered[place] = call
        self._lost.discard(place)
        call.on_delivery = on_delivery


def _is_the_same(first: Prompt, again: Prompt) -> bool:
    return (first.system, first.messages) == (again.system, again.messages)


def _is_reworded(first: Prompt, again: Prompt) -> bool:
    """A framework may add a complaint, or trim the history, before it tries again."""
    return first.system in again.system and first.text in again.whole_text
