"""An exchange on the model channel, which speaks the protocol of its request."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from scrimmage.exchange.base import BROKEN_JSON, JSON, Exchange, Outcome
from scrimmage.exchange.channels import MODEL
from scrimmage.exchange.choices import Choices
from scrimmage.exchange.tool_step import tool_step
from scrimmage.exchange.wording import texts_of
from scrimmage.history.secrets import Secrets
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.wire.model import Prompt, Refusal, Reply
from scrimmage.wire.protocols import Protocol, framing_of, without_ending
from scrimmage.wire.writing import splitter

_FIRST_EVENTS = {"messages": b"message_start", "responses": b"response.created", "converse": b"messageStart"}
_LABEL_LENGTH = 200


class ModelExchange(Exchange, kw_only=True):
    """The `meaning` of its outcome is a `Reply` or a `Refusal`."""

    channel = MODEL

    request: Request
    prompt: Prompt
    protocol: Protocol
    provider: str
    """Whose API the team means to ask, as far as the path tells."""
    secrets: Secrets
    """For whatever quotes a part of the request."""
    choices: Choices
    lane: Literal["main", "side", "subagent"] = "main"
    client: str | None = None
    """The coding agent that sent it, if one did."""
    requested_at: float = 0
    script_steps: Sequence[str] = ()
    """The keys of the script's steps that answer it."""
    withheld: Sequence[str] = ()
    """The tools of which no call may be made up, since there is no sandbox."""

    @cached_property
    def texts(self) -> list[str]:
        redact = self.secrets.redact_text
        messages = [(message.role, redact(message.text)) for message in self.prompt.messages]
        return texts_of(redact(self.prompt.system), messages)

    @property
    def step(self) -> str:
        messages = [(one.role, [(call.name, call.args) for call in one.calls]) for one in self.prompt.messages]
        return tool_step(messages, self.secrets.redact_text)

    @property
    def news(self) -> str:
        """The last message."""
        return "".join(self.texts[2:3])

    @property
    def label(self) -> str:
        return self.secrets.redact_text(self.secrets.cut(self.prompt.text, _LABEL_LENGTH))

    @property
    def is_binary(self) -> bool:
        """Whether its reply comes as a stream that is not text."""
        return self.prompt.stream and not self.protocol.FRAMING.is_text

    def reply(self, reply: Reply) -> Outcome:
        """Streamed, if the request asked for that."""
        if not self.prompt.stream:
            response = Response(200, self.protocol.write_reply(reply, self.prompt, self.seq), JSON)
        elif self.protocol.NAME == "gemini" and "alt=sse" not in self.request.query:
            response = Response(200, b"[%s]" % self.protocol.write_reply(reply, self.prompt, self.seq), JSON)
        else:
            split = splitter(self.choices.number(f"split {self.site}"))
            stream = self.protocol.write_stream(reply, self.prompt, self.seq, split)
            response = Response(200, stream, self.protocol.FRAMING.headers)
        return Outcome(response, reply)

    def refuse(self, refusal: Refusal) -> Outcome:
        return Outcome(error_response(self.protocol, refusal), refusal)

    def error(self, status: int, message: str, retry_after: float | None = None, code: str | None = None) -> Outcome:
        return self.refuse(Refusal(status, message, retry_after, code))

    def empty(self) -> Outcome:
        return self.reply(Reply())

    def broken_stream(self, whole: Response, refusal: Refusal) -> Outcome:
        """A stream that begins as `whole` does, and ends in an error event."""
        begun = self.first_part(whole)
        body = begun + self.protocol.write_stream_error(refusal, begun)
        return Outcome(Response(whole.status, body, whole.headers), refusal)

    def malformed(self) -> Outcome:
        if not self.prompt.stream:
            return super().malformed()
        framing = self.protocol.FRAMING
        event = framing.frame(BROKEN_JSON, _FIRST_EVENTS.get(self.protocol.NAME, b""))
        return Outcome(Response(200, event, framing.headers))

    def first_part(self, whole: Response) -> bytes:
        if not framing_of(whole.headers):
            return super().first_part(whole)
        assert isinstance(whole.body, bytes)
        return without_ending(self.protocol, whole.body)


def error_response(protocol: Protocol, refusal: Refusal) -> Response:
    response = Response(refusal.status, encode(protocol.write_error(refusal)), JSON)
    if protocol.PROVIDER == "bedrock":
        from scrimmage.wire.converse.errors import exception_name

        response.headers = JSON | {"x-amzn-errortype": exception_name(refusal)}
    return response.asking_to_wait(refusal.retry_after)
