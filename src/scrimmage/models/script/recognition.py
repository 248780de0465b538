"""Whether a reply that a request carries is one that the script gave."""

from itertools import islice
from operator import attrgetter, countOf

from scrimmage.models.script.templates import Speech
from scrimmage.wire.model import Message, Prompt, ToolCall
from scrimmage.wire.reading import arguments

_REMEMBERED_REPLIES = 10_000
_DISTINCTIVE = 24
"""Text this long is not found inside another agent's reply by chance."""

_role = attrgetter("role")
_name = attrgetter("name")


def is_reply(speech: Speech, message: Message) -> bool:
    """Allows for what frameworks do to replies."""
    if not message.calls:
        return not speech.calls and _is_same_text(speech.text.strip(), message.text.strip())
    carried = message.calls[0]
    if not speech.calls:  # Structured output may have gone out as a call.
        return bool(carried.args == speech.structured)
    scripted = speech.calls[0]
    return carried.name.endswith(scripted.name) or carried.args == scripted.args


def is_unchanged(speech: Speech, message: Message) -> bool:
    if message.calls:
        return bool(speech.calls) and message.calls[0].args == speech.calls[0].args
    return speech.text.strip() == message.text.strip()


def _is_same_text(scripted: str, carried: str) -> bool:
    if scripted == carried or carried.startswith(f"{scripted}\n"):  # An observation may be appended.
        return True
    if carried.startswith(("{", "[")):  # Structured output is often parsed and written anew.
        return bool(arguments(scripted) == arguments(carried))
    if scripted.endswith(f"Final Answer: {carried}"):
        return True
    shorter, longer = sorted((scripted, carried), key=len)
    return len(shorter) >= _DISTINCTIVE and shorter in longer


class Authors:
    """Tells apart agents that share a conversation and have a step in common, such as "OK"."""

    def __init__(self) -> None:
        self._by_reply: dict[int, tuple[str, ...]] = {}

    def note(self, agent: str, prompt: Prompt, text: str, calls: list[ToolCall]) -> None:
        if len(self._by_reply) >= _REMEMBERED_REPLIES:  # So that a long run's memory stays flat.
            newer_half = islice(self._by_reply.items(), _REMEMBERED_REPLIES // 2, None)
            self._by_reply = dict(newer_half)
        turn = countOf(map(_role, prompt.messages), "assistant")
        key = _key(turn, prompt.text, text, calls)
        authors = self._by_reply.get(key, ())
        if agent not in authors:
            self._by_reply[key] = (*authors, agent)

    def is_anothers(self, agent: str, turn: int, user_text: str, reply: Message) -> bool:
        """Whether only others were given this reply, at this turn and to this user text."""
        authors = self._by_reply.get(_key(turn, user_text, reply.text, reply.calls))
        return authors is not None and agent not in authors


def _key(turn: int, user_text: str, text: str, calls: list[ToolCall]) -> int:
    return hash((turn, user_text, text.strip(), *map(_name, calls)))
