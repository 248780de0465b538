"""Whether a reply that a request carries is one that the script gave."""

from scrimmage.models.script.templates import Speech
from scrimmage.wire.model import Message, Prompt
from scrimmage.wire.reading import arguments

_REMEMBERED_REPLIES = 10_000
_DISTINCTIVE = 24
"""Text this long is not found inside another agent's reply by chance."""


def is_reply(speech: Speech, message: Message) -> bool:
    """Allows for what frameworks do to replies."""
    if not message.calls:
        return not speech.calls and _is_same_text(speech.text.strip(), message.text.strip())
    carried = message.calls[0]
    if not speech.calls:  # Structured output may have gone out as a call.
        return bool(carried.args == speech.structured)
    name, args = speech.calls[0]
    return carried.name.endswith(name) or carried.args == args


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
        self._by_reply: dict[int, set[str]] = {}

    def note(self, agent: str, prompt: Prompt, reply: Message) -> None:
        if len(self._by_reply) >= _REMEMBERED_REPLIES:  # So that a long run's memory stays flat.
            newer_half = list(self._by_reply.items())[_REMEMBERED_REPLIES // 2 :]
            self._by_reply = dict(newer_half)
        turn = [message.role for message in prompt.messages].count("assistant")
        self._by_reply.setdefault(_key(turn, prompt.text, reply), set()).add(agent)

    def is_anothers(self, agent: str, turn: int, user_text: str, reply: Message) -> bool:
        """Whether only others were given this reply, at this turn and to this user text."""
        authors = self._by_reply.get(_key(turn, user_text, reply))
        return authors is not None and agent not in authors


def _key(turn: int, user_text: str, reply: Message) -> int:
    return hash((turn, user_text, reply.text.strip(), *[call.name for call in reply.calls]))
