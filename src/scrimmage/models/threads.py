"""The conversations that the Responses protocol leaves with the provider, and refers to by id."""

from typing import NamedTuple

from msgspec.structs import replace

from scrimmage.exchange.model_exchange import ModelExchange
from scrimmage.wire.item_ids import referred, response_id
from scrimmage.wire.model import Message, Prompt, Reply

MAX_STORED = 20_000


class _Stored(NamedTuple):
    previous: str | None
    since: list[Message]
    system: str


class Threads:
    def __init__(self) -> None:
        self._stored: dict[str, _Stored] = {}

    def store(self, call: ModelExchange, reply: Reply) -> None:
        prompt = call.prompt
        new = prompt.messages[len(self._before(prompt.previous)) :]
        said = Message("assistant", reply.text, reply.calls)
        self._stored[reply.id or response_id(call.seq)] = _Stored(prompt.previous, [*new, said], prompt.system)
        if len(self._stored) > MAX_STORED:
            self._stored = dict(list(self._stored.items())[MAX_STORED // 2 :])

    def has(self, id: str) -> bool:
        return id in self._stored

    def expanded(self, prompt: Prompt) -> Prompt:
        own = [(turn.reference and referred(turn.reference, self._reply)) or turn for turn in prompt.messages]
        # A client may send its system prompt only once, and the conversation must keep its agent.
        before = self._stored.get(prompt.previous or "")
        system = prompt.system or (before.system if before else "")
        return replace(prompt, system=system, messages=self._before(prompt.previous) + own)

    def _reply(self, id: str) -> Message | None:
        return self._stored[id].since[-1] if id in self._stored else None

    def _before(self, id: str | None) -> list[Message]:
        turns: list[list[Message]] = []
        while id in self._stored and len(turns) < len(self._stored):  # A provider's ids might form a ring.
            id, turn, _ = self._stored[id]
            turns.append(turn)
        return [message for turn in reversed(turns) for message in turn]
