"""One model request on its way through the gateway."""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from scrimmage.web import Request, Response
from scrimmage.wire.model import Prompt, Refusal, Reply


class Outcome(Struct, frozen=True):
    """What the client is sent, and what that means for the history."""

    response: Response
    meaning: Reply | Refusal | None
    """None for a response that is neither, such as a stream that was cut."""
    fault: str | None = None
    """The kind of fault that made or changed it."""


class Call(Struct):
    agent: str
    number: int
    """Counts the agent's requests from 1, retries included."""
    seq: int
    """Of its `model.requested`."""
    prompt: Prompt
    request: Request

    def answer(self, reply: Reply) -> Outcome:
        """The reply in this request's protocol, streamed if it asked for that."""
        raise NotImplementedError

    def refuse(self, refusal: Refusal) -> Outcome:
        """The error in this request's protocol."""
        raise NotImplementedError


Answerer = Callable[[Call], Awaitable[Outcome]]
Layer = Callable[[Call, Answerer], Awaitable[Outcome]]
"""Wraps the answering of a call: it may wait, answer in its place, or change what comes back."""
