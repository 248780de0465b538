"""Finds, in a request, the results of tool calls that earlier replies made."""

from collections.abc import Iterator

from scrimmage.wire.model import Message, ToolCall

MAX_REMEMBERED = 4096


class OpenCalls:
    """Every request repeats the results before it, and each must be reported once."""

    def __init__(self) -> None:
        self.waiting: dict[str, tuple[str, ToolCall]] = {}
        """By id, with the agent that made each."""
        self._closed: set[str] = set()

    def open(self, agent: str, call: ToolCall) -> None:
        self.waiting[call.id] = agent, call
        if len(self.waiting) > MAX_REMEMBERED:
            del self.waiting[next(iter(self.waiting))]

    def close(self, asker: str, messages: list[Message]) -> Iterator[tuple[str, ToolCall, Message]]:
        """Each new result, with its call and that call's agent, who after a hand-off is not the one asking."""
        unanswered: list[ToolCall] = []
        strays: list[tuple[ToolCall, Message]] = []
        for message in messages:
            if message.role == "assistant":
                unanswered += message.calls
                strays = []
            elif message.role == "tool":
                # A result with no id answers the calls in their order.
                place = next((place for place, call in enumerate(unanswered) if call.id == message.call_id), 0)
                call = unanswered.pop(place) if unanswered else None
                id = message.call_id or (call.id if call else "")
                if id in self.waiting:
                    yield *self._take(id), message
                elif call and id not in self._closed:
                    strays.append((call, message))
        for call, message in strays:  # Their ids were dropped or rewritten, so only what was asked can tell.
            alike = [id for id, (_, made) in self.waiting.items() if (made.name, made.args) == (call.name, call.args)]
            if alike:
                yield *self._take(min(alike, key=lambda id: self.waiting[id][0] != asker)), message

    def _take(self, id: str) -> tuple[str, ToolCall]:
        if len(self._closed) > MAX_REMEMBERED:
            self._closed.clear()
        self._closed.add(id)
        return self.waiting.pop(id)
