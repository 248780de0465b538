"""An HTTP call as the team made it."""

import re
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qs

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from scrimmage.history.matching import text_in
from scrimmage.web import Request, Response
from scrimmage.web.messages import USUAL_PORTS
from scrimmage.wire.reading import MALFORMED, parse

_STREAMS = r"text/event-stream|application/(x-ndjson|jsonl|json-seq|stream\+json)"
_FORM = "application/x-www-form-urlencoded"


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        if self.port == USUAL_PORTS[self.scheme]:
            return f"{self.scheme}://{host}"
        return f"{self.scheme}://{host}:{self.port}"


class HttpCall(Struct, dict=True):
    """A user's function is given this, and may read its properties."""

    origin: Origin
    request: Request

    @property
    def method(self) -> str:
        return self.request.method

    @property
    def host(self) -> str:
        return self.origin.host

    @property
    def path(self) -> str:
        return self.request.path

    @property
    def headers(self) -> dict[str, str]:
        return self.request.headers

    @property
    def raw(self) -> bytes:
        return self.request.body

    @cached_property
    def query(self) -> dict[str, Any]:
        return fields_of(self.request.query)

    @cached_property
    def body(self) -> Any:
        request = self.request
        if "content-encoding" in request.headers:
            request = replace(request, headers=dict(request.headers))  # The real host gets it as it came.
            request.unzip()
        return readable(request.body, request.headers.get("content-type", ""))

    @property
    def text(self) -> str:
        """All that it says, with nothing escaped."""
        return text_of(self.method, self.host + self.path, self.query, self.body)

    @property
    def values(self) -> str:
        """Wherever a tool's arguments may have gone."""
        return text_in([*fields_of(f"path={self.path}").values(), self.host, self.query, self.body])


def is_stream(response: Response) -> bool:
    return re.match(_STREAMS, response.headers.get("content-type", "")) is not None


def text_of(method: str, place: str, query: dict[str, Any], body: Any) -> str:
    text = f"{method} {place}"
    if query:
        text += "?" + "&".join([f"{name}={text_in(value)}" for name, value in query.items()])
    if isinstance(body, str):
        text += f" {body}"
    elif body is not None:
        text += f" {spelt(body)}"
    return text


def spelt(data: Any) -> str:
    """JSON with spaces, so that a phrase of it can name a call."""
    return msgspec.json.format(msgspec.json.encode(data), indent=0).decode()


def fields_of(query: str) -> dict[str, Any]:
    """A name that comes twice has a list."""
    if not query:
        return {}
    fields = parse_qs(query, keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def readable(body: bytes, content_type: str) -> Any:
    """JSON or a form as data, text as text, a description of anything else, and None for nothing."""
    if not body:
        return None
    if body[:64].lstrip().startswith((b"{", b"[")):  # Whatever the type says, since curl calls everything a form.
        with suppress(*MALFORMED):
            return parse(body)
    if boundary := re.search(r'boundary="?([^";]+)', content_type):  # It is new in every call.
        body = body.replace(boundary[1].encode(), b"boundary")
    try:
        text = body.decode()
    except UnicodeDecodeError:
        from zlib import crc32

        return f"({len(body)} bytes of binary data, with checksum {crc32(body):08x})"
    if content_type.startswith(_FORM) and "=" in text:
        return fields_of(text)
    return text
