"""Replies that a fault gave in place of the script's. When they come back in a request, they count for no step."""

from collections import deque
from collections.abc import Callable, Iterator

from scrimmage.wire.model import Message, Prompt, Reply, ToolCall
from scrimmage.wire.writing import json_text

_REMEMBERED = 1000


class Displaced:
    """Of one agent."""

    def __init__(self) -> None:
        self._calls: deque[str] = deque(maxlen=_REMEMBERED)
        """By their ids, and by what `_description` gives."""
        self._texts: deque[tuple[str, str]] = deque(maxlen=_REMEMBERED)
        """Each with the user text that it answered."""

    def note(self, prompt: Prompt, reply: Reply) -> None:
        self._calls.extend(call.id for call in reply.calls)
        if reply.stop:  # Any other text may as well be the script's own.
            self._texts.append((prompt.text, reply.text.strip()))
        elif reply.calls:
            self._calls.append(_description(reply.calls[0], prompt.messages))
        if reply.stop == "refusal":  # Its text may be withheld, or be in a field that frameworks drop.
            self._texts.append((prompt.text, ""))

    def left_out(self, messages: list[Message], is_new_matter: Callable[[str], bool]) -> Iterator[Message]:
        """The conversation without them and their results, and without a user text after one that is no new matter."""
        calls = set(self._calls)
        texts = set(self._texts)
        user_text = ""
        unanswered = False
        place = 0
        while place < len(messages):
            message = messages[place]
            if taken := _taken_up(messages, place, user_text, calls, texts):
                place += taken
                if messages[place : place + 1] == [Message("assistant", "")]:  # The chunk that closes a stream.
                    place += 1
                unanswered = True
                continue
            place += 1
            if message.role == "assistant":
                unanswered = False
            elif message.call_id in calls:
                continue
            elif message.role == "user":
                user_text = message.text
                if unanswered and not is_new_matter(user_text):
                    continue
            yield message


def _description(call: ToolCall, before: list[Message]) -> str:
    """For clients that drop a call's id, as Ollama's does."""
    earlier_calls = sum(len(message.calls) for message in before)
    return json_text([earlier_calls, call.name, call.args])


def _taken_up(messages: list[Message], start: int, user_text: str, calls: set[str], texts: set[tuple[str, str]]) -> int:
    """How many messages from here on are one such reply. Some clients keep each chunk of a stream as a message."""
    if messages[start].calls:
        first = messages[start].calls[0]
        return int((first.id or _description(first, messages[:start])) in calls)
    text = ""
    for place in range(start, len(messages)):
        message = messages[place]
        if message.role != "assistant" or message.calls:
            break
        text += message.text
        if (user_text, text.strip()) in texts:
            return place + 1 - start
    return 0
