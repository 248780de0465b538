"""What a rule is given, and what it returns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from msgspec import Struct

from scrimmage.refusals.rounds import Round, uneven_rounds
from scrimmage.wire.model import Piece, Prompt
from scrimmage.wire.names import Model


class ModelRequest(Struct, dict=True, eq=False):
    prompt: Prompt
    """With the conversation that `previous_response_id` stands for."""
    model: Model | None
    provider: str
    headers: Mapping[str, str]
    body: bytes
    settings: Any
    """The protocol's own `Request`."""
    turns: list[Piece]
    start: int = 0
    """The turns before this one have been checked in an earlier request."""
    knows_previous: bool = True
    """Whether `previous_response_id`, if there is one, is of a response that the gateway has stored."""

    def new_turns(self) -> Iterator[tuple[int, Piece]]:
        return enumerate(self.turns[self.start :], self.start)

    def is_last(self, place: int) -> bool:
        return place == len(self.turns) - 1

    def has_stray_result(self, place: int) -> bool:
        """Whether this turn's round has a result that nothing asked for."""
        return any(round.unasked for round in self.uneven_rounds if place in round.answered_in)

    def has_beta(self, name: str) -> bool:
        """One of Anthropic's. Bedrock takes them in the body."""
        return name in self.headers.get("anthropic-beta", "") or f'"{name}-20'.encode() in self.body

    @cached_property
    def uneven_rounds(self) -> list[Round]:
        """For a provider that joins neighbouring turns of one role."""
        return uneven_rounds(self.new_turns(), joined=True)

    @cached_property
    def uneven_messages(self) -> list[Round]:
        """For a provider that takes each message as it comes."""
        return uneven_rounds(self.new_turns(), joined=False)


class Objection(Struct, frozen=True):
    """In the provider's words, since frameworks act on those."""

    message: str
    code: str | None = None
    param: str | None = None
    status: int = 400
    turns: Sequence[int] = ()
    """The places of the messages that show it, the offending one first."""
    calls: Sequence[str] = ()
    """The ids of the calls that it is about, if not all those of the offending message."""
    about: str = ""
    """What the provider's message leaves out."""
    issued_at: int | None = None
    """The `seq` of the request whose reply gave what is now missing, where an id tells."""
    certain: bool = True
    """False where the sources disagree, or do not cover the case."""
