"""One HTTP request, on the run's own network."""

import asyncio
import codecs
import socket
from base64 import b64encode
from collections.abc import Callable
from contextlib import closing, suppress
from email.message import Message
from http.client import HTTPResponse
from typing import NamedTuple, Protocol
from urllib.parse import quote, unquote, urlencode, urlsplit

from msgspec import UNSET

from scrimmage.checks.loud_failure import NO_ANSWER
from scrimmage.errors import reason
from scrimmage.history.secrets import Secrets
from scrimmage.http_client.direct import FAILURES, Client, Origin
from scrimmage.sandbox.network import Network
from scrimmage.scenario.steps import METHODS, Http, is_encoding
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS, StepFailed
from scrimmage.text.encoding import encode

MAX_BODY_BYTES = 16 * 2**20
_OF_LINES = ("text/event-stream", "application/x-ndjson", "application/jsonl", "application/json")
"""Half a line of these means nothing."""


class Answer(NamedTuple):
    status: int
    headers: Message
    body: str


class Listener(Protocol):
    """Follows a request while it is open."""

    def connected(self) -> None: ...

    def received(self, text: str) -> None:
        """More of a body whose status is as wanted."""


async def send(
    network: Network, request: Http, timeout: float, secrets: Secrets, listener: Listener | None = None
) -> Answer:
    """No redirect is followed and no proxy is used."""
    field = next(method for method in METHODS if getattr(request, method))
    method = field.upper()
    url = getattr(request, field)
    try:
        answer = await _exchange(network, request, method, url, timeout, listener)
    except TimeoutError:
        raise
    except (*FAILURES, ValueError) as error:
        raise StepFailed(f"{method} {url} failed: {reason(error)}", actual=NO_ANSWER) from None
    status, _, body = answer
    if _is_wanted(request, status):
        return answer
    wanted = f", not {' or '.join(map(str, request.status))}" if request.status else ""
    shown = secrets.cut(body, SHOWN_CHARACTERS).strip() or "no body"
    message = f"{method} {url} answered {status}{wanted}: {shown}"
    raise StepFailed(message, expected=request.status or "below 400", actual=status)


def kept_headers(request: Http, answer: Answer) -> dict[str, str]:
    """The variables that `headers_as` asks for. Cookies come in the form in which they are sent back."""
    kept = {}
    for variable, name in request.headers_as.items():
        values = answer.headers.get_all(name)
        if values is None:
            names = ", ".join(dict.fromkeys(answer.headers)) or "none"
            raise StepFailed(f"{variable} cannot be kept, since the answer has no header {name}; it has {names}")
        if name.lower() == "set-cookie":
            kept[variable] = "; ".join(value.partition(";")[0] for value in values)
        else:
            kept[variable] = ", ".join(values)
    return kept


def _is_wanted(request: Http, status: int) -> bool:
    return status in request.status if request.status else status < 400


async def _exchange(
    network: Network, request: Http, method: str, url: str, timeout: float, listener: Listener | None
) -> Answer:
    if "${" in urlsplit(url).netloc:
        raise ValueError("it names a variable that is not set")
    origin = Origin.of(url)
    if origin is None:
        raise ValueError("this is not an HTTP URL")

    loop = asyncio.get_running_loop()

    def tell(news: Callable[..., None], *arguments: str) -> None:
        with suppress(RuntimeError):  # The run is over.
            loop.call_soon_threadsafe(news, *arguments)

    def dialogue(connected: socket.socket) -> Answer:
        if listener:
            tell(listener.connected)
        with (
            closing(Client.over(connected, origin)) as client,
            client.request(method, _target(request, url), _body(request), _headers(request, url)) as response,
        ):
            if listener and _is_wanted(request, response.status):
                body = _text_of(response, lambda text: tell(listener.received, text))
            else:
                body = _text_of(response, lambda text: None)
            return Answer(response.status, response.headers, body)

    return await network.talk(origin.host, origin.port, timeout, dialogue)


def _target(request: Http, url: str) -> str:
    parts = urlsplit(url)
    target = parts.path or "/"
    query = "&".join(filter(None, [parts.query, urlencode(request.query)]))
    if query:
        target += f"?{query}"
    return quote(target, safe="%/?:@!$&'()*+,;=")


def _body(request: Http) -> bytes | None:
    if request.json is not UNSET:
        return encode(request.json)
    return request.body.encode() if request.body else None


def _headers(request: Http, url: str) -> dict[str, str]:
    headers = {}
    if request.json is not UNSET:
        headers["content-type"] = "application/json"
    parts = urlsplit(url)
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        headers["authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    return headers | {name.lower(): value for name, value in request.headers.items()}


def _text_of(response: HTTPResponse, on_text: Callable[[str], None]) -> str:
    """`on_text` is given each part as it comes."""
    decoder = _decoder_for(response)
    by_line = response.headers.get_content_type() in _OF_LINES
    parts = []
    held = ""
    size = 0
    while raw := response.read1(2**16):
        size += len(raw)
        if size > MAX_BODY_BYTES:
            raise ValueError(f"the answer is larger than {MAX_BODY_BYTES >> 20} MiB")
        text = held + decoder.decode(raw)
        held = text.rpartition("\n")[2] if by_line else ""
        parts.append(text.removesuffix(held))
        on_text(parts[-1])
    if response.length:
        raise ValueError("the answer was cut short")
    parts.append(held + decoder.decode(b"", final=True))
    on_text(parts[-1])
    return "".join(parts)


def _decoder_for(response: HTTPResponse) -> codecs.IncrementalDecoder:
    charset = response.headers.get_content_charset("utf-8-sig")
    return codecs.getincrementaldecoder(charset if is_encoding(charset) else "utf-8")("replace")
