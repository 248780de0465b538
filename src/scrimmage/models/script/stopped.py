"""Replies that stopped early or said nothing. Clients leave them out, since providers refuse an empty message."""

from collections.abc import Iterator

from scrimmage.wire.model import Message, Reply

_REMEMBERED = 1000


class Stopped:
    """Of one agent."""

    def __init__(self) -> None:
        self._texts: dict[tuple[int, str], str] = {}
        """By the place and the text of the message that each followed."""

    def note(self, messages: list[Message], reply: Reply) -> None:
        if messages:
            self._texts[len(messages) - 1, messages[-1].text] = reply.text
        if len(self._texts) > _REMEMBERED:
            del self._texts[next(iter(self._texts))]

    def put_back(self, messages: list[Message]) -> Iterator[Message]:
        """The conversation with each such reply, where the user has spoken again in its place."""
        for place, message in enumerate(messages):
            if place and message.role == "user":
                text = self._texts.get((place - 1, messages[place - 1].text))
                if text is not None:
                    yield Message("assistant", text)
            yield message
