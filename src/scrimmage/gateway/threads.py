"""The conversations that the Responses protocol leaves with the provider, and refers to by id."""

from msgspec.structs import replace

from scrimmage.gateway.call import Call
from scrimmage.wire.model import Message, Prompt, Reply
from scrimmage.wire.responses import referred, response_id

MAX_STORED = 20_000


class Threads:
    def __init__(self) -> None:
        self._stored: dict[str, tuple[str | None, list[Message]]] = {}
        """By response: the one before it, and the messages since."""

    def store(self, call: Call, reply: Reply) -> None:
        prompt = call.prompt
        new = prompt.messages[len(self._before(prompt.previous)) :]
        said = Message("assistant", reply.text, reply.calls)
        self._stored[reply.id or response_id(call.seq)] = prompt.previous, [*new, said]
        if len(self._stored) > MAX_STORED:
            self._stored = dict(list(self._stored.items())[MAX_STORED // 2 :])

    def expanded(self, prompt: Prompt) -> Prompt:
        own = [(turn.reference and referred(turn.reference, self._reply)) or turn for turn in prompt.messages]
        return replace(prompt, messages=self._before(prompt.previous) + own)

    def _reply(self, id: str) -> Message | None:
        return self._stored[id][1][-1] if id in self._stored else None

    def _before(self, id: str | None) -> list[Message]:
        turns: list[list[Message]] = []
        while id in self._stored and len(turns) < len(self._stored):  # A provider's ids might form a ring.
            id, turn = self._stored[id]
            turns.append(turn)
        return [message for turn in reversed(turns) for message in turn]
