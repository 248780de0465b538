"""One HTTP request, on the run's own network."""

import socket
from base64 import b64encode
from contextlib import closing
from http.client import HTTPResponse
from urllib.parse import quote, unquote, urlencode, urlsplit

from msgspec import UNSET

from scrimmage.errors import reason
from scrimmage.history.secrets import Secrets
from scrimmage.http_client.direct import FAILURES, Client, Origin
from scrimmage.sandbox.network import Network
from scrimmage.scenario.stack import METHODS, Http
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS, StepFailed
from scrimmage.text.encoding import encode

MAX_BODY_BYTES = 16 * 2**20


async def send(network: Network, request: Http, timeout: float, secrets: Secrets) -> str:
    """The body of the answer. No redirect is followed and no proxy is used."""
    field = next(method for method in METHODS if getattr(request, method))
    method = field.upper()
    url = getattr(request, field)
    try:
        status, body = await _exchange(network, request, method, url, timeout)
    except TimeoutError:
        raise
    except (*FAILURES, ValueError) as error:
        raise StepFailed(f"{method} {url} failed: {reason(error)}") from None
    is_wanted = status in request.status if request.status else status < 400
    if is_wanted:
        return body
    wanted = f", not {' or '.join(map(str, request.status))}" if request.status else ""
    shown = secrets.cut(body, SHOWN_CHARACTERS).strip() or "no body"
    message = f"{method} {url} answered {status}{wanted}: {shown}"
    raise StepFailed(message, expected=request.status or "below 400", actual=status)


async def _exchange(network: Network, request: Http, method: str, url: str, timeout: float) -> tuple[int, str]:
    if "${" in urlsplit(url).netloc:
        raise ValueError("it names a variable that is not set")
    origin = Origin.of(url)
    if origin is None:
        raise ValueError("this is not an HTTP URL")

    def dialogue(connected: socket.socket) -> tuple[int, str]:
        with (
            closing(Client.over(connected, origin)) as client,
            client.request(method, _target(request, url), _body(request), _headers(request, url)) as response,
        ):
            return response.status, _text_of(response)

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


def _text_of(response: HTTPResponse) -> str:
    raw = response.read(MAX_BODY_BYTES + 1)
    if len(raw) > MAX_BODY_BYTES:
        raise ValueError(f"the answer is larger than {MAX_BODY_BYTES >> 20} MiB")
    if response.length:
        raise ValueError("the answer was cut short")
    try:
        return raw.decode(response.headers.get_content_charset("utf-8-sig"), "replace")
    except LookupError:  # The server names a charset that Python does not know.
        return raw.decode(errors="replace")
