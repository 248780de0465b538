"""The conversations that lasting faults stay with. No request names its own, so it is told by what it carries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from scrimmage.exchange.faults.continuation import goes_on_from
from scrimmage.wire.model import Message, Reply

if TYPE_CHECKING:
    from scrimmage.exchange.model_exchange import ModelExchange

_REMEMBERED_REPLIES = 10_000
_START = 24
"""So much of a reply's text tells it from others, whatever a framework has added to it."""


class Conversation:
    def __init__(self, first: "ModelExchange") -> None:
        self.first = first
        """The request at which the fault began."""
        self.latest = first
        self.reply: Reply | None = None
        """The first that it got from then on."""
        self.marks = set(_marks(first.prompt.messages))
        """Of all the replies that it has had."""

    def goes_on_in(self, call: "ModelExchange") -> bool:
        return goes_on_from(call.prompt, self.latest.prompt) or goes_on_from(call.prompt, self.first.prompt)


class Conversations:
    """Faults are known by their place in the scenario's list."""

    def __init__(self) -> None:
        self._struck: dict[str, list[tuple[int, Conversation]]] = defaultdict(list)
        """By agent."""
        self._replies: dict[str, dict[str, Reply]] = defaultdict(dict)
        """All that each agent was given, by their marks, the oldest first."""
        self._latest: dict[str, Reply] = {}

    def begin(self, place: int, call: "ModelExchange") -> Conversation:
        conversation = Conversation(call)
        self._struck[call.agent].append((place, conversation))
        return conversation

    def follow(self, call: "ModelExchange") -> dict[int, Conversation]:
        """The faults that have stayed with this request's conversation."""
        struck = self._struck[call.agent]
        if not struck:
            return {}
        carried = self._replies[call.agent].keys() & _marks(call.prompt.messages)
        found: dict[int, Conversation] = {}
        for place, conversation in reversed(struck):
            # One that carries a reply which went elsewhere is another, even if the two began with the same words.
            if place not in found and carried <= conversation.marks and conversation.goes_on_in(call):
                conversation.latest = call
                found[place] = conversation
        return found

    def note(self, agent: str, reply: Reply, within: Iterable[Conversation]) -> None:
        marks = list(_marks([Message("assistant", reply.text, reply.calls)]))
        for conversation in within:
            conversation.reply = conversation.reply or reply
            conversation.marks.update(marks)
        self._latest[agent] = reply
        replies = self._replies[agent]
        replies.update(dict.fromkeys(marks, reply))
        while len(replies) > _REMEMBERED_REPLIES:
            del replies[next(iter(replies))]

    def latest_reply(self, agent: str) -> Reply | None:
        """In any of its conversations."""
        return self._latest.get(agent)

    def last_reply(self, call: "ModelExchange") -> Reply | None:
        """The agent's latest that the request carries. Other agents' may come after it."""
        replies = self._replies[call.agent]
        for message in reversed(call.prompt.messages):
            if message.role == "assistant":
                exact = [replies[mark] for mark in _marks([message]) if mark in replies]
                retold = (reply for reply in reversed(replies.values()) if _retells(message, reply))
                if reply := next(iter(exact), None) or next(retold, None):
                    return reply
        return None


def _marks(messages: Iterable[Message]) -> Iterator[str]:
    """A reply is marked by the ids of its calls, or else by its text."""
    for message in messages:
        if message.calls:
            yield from (call.id for call in message.calls if call.id)
        elif message.role == "assistant" and message.text.strip():
            yield message.text.strip()


def _retells(message: Message, reply: Reply) -> bool:
    """With other ids, with an observation added, or as the last piece of a stream."""
    if message.calls:
        carried = message.calls[0]
        return any((call.name, call.args) == (carried.name, carried.args) for call in reply.calls)
    if not (message.text and reply.text):
        return False
    return message.text.startswith(reply.text[:_START]) or reply.text.endswith(message.text)
