"""One model request on its way through the gateway."""

import math
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec import Struct

from scrimmage.history.secrets import Secrets
from scrimmage.scenario.script import Lane
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.protocols import Protocol, without_ending

_JSON = {"content-type": "application/json"}
_EVENTS = {"content-type": "text/event-stream"}


class Outcome(Struct, frozen=True):
    """What the client is sent, and what that means for the history."""

    response: Response
    meaning: Reply | Refusal | None
    """None for a response that is neither, such as a stream that was cut."""
    fault: str | None = None
    """The kind of fault that made or changed it."""
    rest: Callable[[], "Outcome"] | None = None
    """For a stream that is still arriving. Once its body is spent, this gives its ending and its meaning."""


class Call(Struct):
    agent: str
    number: int
    """Counts the agent's requests from 1, retries included."""
    seq: int
    """Of its `model.requested`."""
    prompt: Prompt
    request: Request
    protocol: Protocol
    secrets: Secrets
    """For whatever quotes a part of the request."""
    lane: Lane = "main"
    client: str | None = None
    """The coding agent that sent it, if one did."""
    held: bool = False
    """A fault or a pinned order may act on the answer, so none of it may be sent early."""
    settled: Callable[[bool], None] | None = None
    """Set by whatever answers. It is told whether the client got that answer, whole and unchanged."""
    script_step: str | None = None
    """The key of the script's step that answers it, if one does."""

    def answer(self, reply: Reply) -> Outcome:
        """The reply in this request's protocol, streamed if it asked for that."""
        if not self.prompt.stream:
            return Outcome(Response(200, self.protocol.write_reply(reply, self.prompt, self.seq), _JSON), reply)
        if self.protocol.NAME == "gemini" and "alt=sse" not in self.request.query:
            return Outcome(
                Response(200, b"[%s]" % self.protocol.write_reply(reply, self.prompt, self.seq), _JSON), reply
            )
        return Outcome(Response(200, self.protocol.write_stream(reply, self.prompt, self.seq), _EVENTS), reply)

    def refuse(self, refusal: Refusal) -> Outcome:
        """The error in this request's protocol."""
        return Outcome(error_response(self.protocol, refusal), refusal)

    def cut(self, outcome: Outcome, *, drop: bool) -> Outcome:
        """A stream without its final events, or half of a plain body. With `drop` the socket breaks there."""
        whole = outcome.response
        assert isinstance(whole.body, bytes)  # The call is `held`.
        body = (
            without_ending(self.protocol, whole.body) if whole.is_event_stream else whole.body[: len(whole.body) // 2]
        )
        return Outcome(Response(whole.status, body, whole.headers, drop), None)

    def garble(self) -> Outcome:
        """A 200 whose body, or whose first event, is not JSON."""
        broken = b'{"id": "broken", "choices": [{"'
        if not self.prompt.stream:
            return Outcome(Response(200, broken, _JSON), None)
        name = {"messages": b"event: message_start\n", "responses": b"event: response.created\n"}
        return Outcome(Response(200, b"%sdata: %s\n\n" % (name.get(self.protocol.NAME, b""), broken), _EVENTS), None)


def error_response(protocol: Protocol, refusal: Refusal) -> Response:
    headers = dict(_JSON)
    if refusal.retry_after is not None:
        headers["retry-after"] = str(math.ceil(refusal.retry_after))
        headers["retry-after-ms"] = str(math.ceil(refusal.retry_after * 1000))
    return Response(refusal.status, encode(protocol.write_error(refusal)), headers)


class Unanswerable(Exception):
    """Why a request gets no reply, and the check that this fails."""

    def __init__(self, message: str, check: str = "script") -> None:
        super().__init__(message)
        self.check = check


class Source:
    """Where replies come from. Either method may raise `Unanswerable`."""

    async def answer(self, call: Call) -> Outcome:
        raise NotImplementedError

    async def beside(self, provider: str, request: Request) -> Response | None:
        """The response on a route beside generation; None leaves it to the gateway's own."""
        return None


Answerer = Callable[[Call], Awaitable[Outcome]]
Layer = Callable[[Call, Answerer], Awaitable[Outcome]]
"""Wraps the answering of a call: it may wait, answer in its place, or change what comes back."""

Play = Callable[[Prompt], Any]
"""Returns a step as a scenario would write it (text, or a map with `say`, `call` or `calls`), or None for no answer."""


class Plays(dict[str, Play]):
    """What answers the agents that have no script, by name. `*` stands for any other."""
