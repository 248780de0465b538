"""A server that takes JSON below one URL, with a bearer token: the model's API, or the board's."""

import json
from contextlib import AbstractContextManager
from http.client import HTTPException, HTTPResponse
from typing import Any
from urllib.parse import urlsplit

from scrimmage.agent.records import AgentError
from scrimmage.http_client.direct import Client, Origin


class JsonApi:
    def __init__(self, url: str, token: str | None, timeout: float | None) -> None:
        try:
            origin = Origin.of(url)
            if origin is None:
                raise ValueError("it must start with http:// or https://")
            self._client = Client(origin, timeout)
        except (ValueError, HTTPException) as error:
            raise AgentError(f"{url!r} is not a usable URL: {error}") from None
        self.host = f"{origin.host}:{origin.port}"
        self._url = urlsplit(url)
        self._headers = {"content-type": "application/json"}
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise AgentError("the key holds characters that cannot be sent in a header")
        if token:
            self._headers["authorization"] = f"Bearer {token}"

    def request(self, path: str, body: Any = None) -> AbstractContextManager[HTTPResponse]:
        """POSTs `body` as JSON, or GETs without one."""
        target = self._url.path.rstrip("/") + path
        if self._url.query:
            target += f"?{self._url.query}"
        if body is None:
            return self._client.request("GET", target, None, self._headers)
        return self._client.request("POST", target, json.dumps(body, check_circular=False).encode(), self._headers)
