"""One HTTP request, on the run's own network."""

import http.client
import socket
from urllib.parse import quote, unquote, urlencode, urlsplit

from msgspec import UNSET

from scrimmage.history.secrets import Secrets
from scrimmage.run.places import Places
from scrimmage.scenario.stack import METHODS, Http
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS, StepFailed, reason
from scrimmage.text.encoding import encode

MAX_BODY_BYTES = 16 * 2**20


async def send(places: Places, request: Http, timeout: float, secrets: Secrets) -> str:
    """The body of the answer. No redirect is followed and no proxy is used."""
    method, url = next((method.upper(), url) for method in METHODS if (url := getattr(request, method)))
    try:
        status, body = await _exchange(places, request, method, url, timeout)
    except TimeoutError:
        raise
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise StepFailed(f"{method} {url} failed: {reason(error)}") from None
    if status in request.status if request.status else status < 400:
        return body
    wanted = f", not {' or '.join(map(str, request.status))}" if request.status else ""
    shown = secrets.cut(body, SHOWN_CHARACTERS).strip() or "no body"
    message = f"{method} {url} answered {status}{wanted}: {shown}"
    raise StepFailed(message, expected=request.status or "below 400", actual=status)


async def _exchange(places: Places, request: Http, method: str, url: str, timeout: float) -> tuple[int, str]:
    parts = urlsplit(url)
    if "${" in parts.netloc:
        raise ValueError("it names a variable that is not set")
    if parts.scheme not in ("http", "https") or not (host := parts.hostname):
        raise ValueError("this is not an HTTP URL")
    port = parts.port or (443 if parts.scheme == "https" else 80)
    query = "&".join(filter(None, [parts.query, urlencode(request.query)]))
    target = quote((parts.path or "/") + "?" * bool(query) + query, safe="%/?:@!$&'()*+,;=")
    body = encode(request.json) if request.json is not UNSET else request.body and request.body.encode()
    headers = {"content-type": "application/json"} if request.json is not UNSET else {}
    if parts.username:
        from base64 import b64encode

        login = unquote(f"{parts.username}:{parts.password or ''}")
        headers["authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    headers |= {name.lower(): value for name, value in request.headers.items()}

    def dialogue(line: socket.socket) -> tuple[int, str]:
        client = http.client.HTTPConnection(host, port)
        if parts.scheme == "https":
            import ssl

            line = ssl.create_default_context().wrap_socket(line, server_hostname=host)
        with line:
            client.sock = line
            client.request(method, target, body or None, {name: value.encode() for name, value in headers.items()})
            with client.getresponse() as response:
                raw = response.read(MAX_BODY_BYTES + 1)
                if len(raw) > MAX_BODY_BYTES:
                    raise ValueError(f"the answer is larger than {MAX_BODY_BYTES >> 20} MiB")
                if response.length:
                    raise ValueError("the answer was cut short")
                try:
                    return response.status, raw.decode(response.headers.get_content_charset("utf-8-sig"), "replace")
                except LookupError:
                    return response.status, raw.decode(errors="replace")

    return await places.talk(host, port, timeout, dialogue)
