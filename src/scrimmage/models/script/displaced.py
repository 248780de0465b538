"""Replies that a fault gave in place of the script's. When they come back in a request, they count for no step."""

from collections import deque
from collections.abc import Callable, Iterator

from scrimmage.wire.model import Message, Prompt, Reply

_REMEMBERED = 1000


class Displaced:
    """Of one agent."""

    def __init__(self) -> None:
        self._call_ids: deque[str] = deque(maxlen=_REMEMBERED)
        self._texts: deque[tuple[str, str]] = deque(maxlen=_REMEMBERED)
        """Each with the user text that it answered."""

    def note(self, prompt: Prompt, reply: Reply) -> None:
        self._call_ids.extend(call.id for call in reply.calls)
        if reply.stop:  # Any other text may as well be the script's own.
            self._texts.append((prompt.text, reply.text.strip()))
        if reply.stop == "refusal":  # Its text may be withheld, or be in a field that frameworks drop.
            self._texts.append((prompt.text, ""))

    def left_out(self, messages: list[Message], is_new_matter: Callable[[str], bool]) -> Iterator[Message]:
        """The conversation without them and their results, and without a user text after one that is no new matter."""
        call_ids = set(self._call_ids)
        texts = set(self._texts)
        user_text = ""
        unanswered = False
        place = 0
        while place < len(messages):
            message = messages[place]
            if taken := _taken_up(messages, place, user_text, call_ids, texts):
                place += taken
                unanswered = True
                continue
            place += 1
            if message.role == "assistant":
                if unanswered and not (message.text or message.calls):  # The chunk that closes a stream.
                    continue
                unanswered = False
            elif message.call_id in call_ids:
                continue
            elif message.role == "user":
                user_text = message.text
                if unanswered and not is_new_matter(user_text):
                    continue
            yield message


def _taken_up(
    messages: list[Message], start: int, user_text: str, call_ids: set[str], texts: set[tuple[str, str]]
) -> int:
    """How many messages from here on are one such reply. Some clients keep each chunk of a stream as a message."""
    text = ""
    for place in range(start, len(messages)):
        message = messages[place]
        if message.role != "assistant":
            break
        if message.calls:
            return int(place == start and message.calls[0].id in call_ids)
        text += message.text
        if (user_text, text.strip()) in texts:
            return place + 1 - start
    return 0
