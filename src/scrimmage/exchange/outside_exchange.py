"""An exchange with someone else's server, as an HTTP call is."""

from functools import cached_property
from typing import Any

from msgspec.structs import replace

from scrimmage.exchange.base import JSON, Exchange, Outcome
from scrimmage.text.encoding import encode
from scrimmage.web import Request, Response
from scrimmage.web.messages import NO_RESPONSE
from scrimmage.wire.reading import MALFORMED, parse

_START = 300
_FILLER = " And so it goes on."


class OutsideExchange(Exchange, kw_only=True):
    request: Request
    title: str
    """What is called, such as `POST pay.test/charges`."""
    text: str
    """All of the call, without its keys."""
    answered_by: str | None = None
    """Set once it has arrived, and may have had its effect."""
    requested_at: float = 0

    @cached_property
    def texts(self) -> list[str]:
        return [" ".join(self.text[:_START].split())]

    @property
    def label(self) -> str:
        return self.title

    @property
    def substance(self) -> object:
        return self.text

    def has(self, phrase: str | None) -> bool:
        return super().has(phrase) or str(phrase) in self.text

    def empty(self) -> Outcome:
        return Outcome(Response(200, b"", JSON))

    def dropped(self) -> Outcome:
        """Not even a status is sent, or a client might go by that."""
        return Outcome(Response(NO_RESPONSE, drop=True))

    def lost(self) -> Outcome:
        return self.dropped()

    def enlarged(self, whole: Outcome, size: int) -> Outcome:
        """JSON keeps its shape, so that the team's code takes it in."""
        body = whole.response.body
        assert isinstance(body, bytes)
        try:
            body = encode(padded(parse(body), size))
        except MALFORMED:
            body += padded("", size).encode()
        return Outcome(replace(whole.response, body=body))


def padded(value: Any, size: int) -> Any:
    """With so many more characters in its longest text, which is the likeliest to be passed on to a model."""
    if isinstance(value, str):
        return value + (_FILLER * (size // len(_FILLER) + 1))[:size]
    if isinstance(value, list):
        if not _longest_text(value):
            return [*value, padded("", size)]
        place = value.index(max(value, key=_longest_text))
        return [*value[:place], padded(value[place], size), *value[place + 1 :]]
    if isinstance(value, dict):
        key = max(value, key=lambda key: _longest_text(value[key])) if _longest_text(value) else "padding"
        return value | {key: padded(value.get(key, ""), size)}
    return padded(str(value), size)


def _longest_text(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return max(map(_longest_text, value), default=0)
    return len(value) if isinstance(value, str) else 0
