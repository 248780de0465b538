"""Takes keys out of outside calls before they are stored.

A key is known by the name of the header or field that holds it, since it may be written into the program itself. From
then on its value is a private one, and so is hidden wherever else it turns up.
"""

import re
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import unquote_plus

from scrimmage.history.secrets import Secrets
from scrimmage.outside.calls import readable, spelt
from scrimmage.outside.key_signs import IN_TEXT, IN_XML, RANDOM, is_key_in_body, is_key_in_head, is_telling, keys_among
from scrimmage.web import Request

T = TypeVar("T")

MASK = "[redacted]"

_LINE_OF_JSON = re.compile(r"^(data: ?)?([{\[].*[}\]])(?=\r?$)", re.MULTILINE)
_SCHEME = re.compile(r"^(bearer|basic|token|bot|key) ", re.IGNORECASE)
_MOST_LEARNT = 200
"""Each makes all redaction slower, and a client may sign every request anew."""


class Keys:
    def __init__(self, secrets: Secrets, variables: Mapping[str, str]) -> None:
        self._secrets = secrets
        self.learnt: set[str] = set()
        self._variables = variables
        self._unseen = keys_among(variables)
        """The team's own keys, which may be sent under any name, or in a path."""

    def look_for_variables(self, request: Request) -> None:
        for value in list(self._unseen):
            in_head = any(value in text for text in (request.path, request.query, *request.headers.values()))
            if in_head or value.encode(errors="replace") in request.body:
                self._learn(self._unseen.pop(value), value)

    def learn_variables(self, given: Mapping[str, str]) -> None:
        """The keys that a team gives to an MCP server, which may echo them."""
        for value, name in keys_among(given).items():
            if value not in self._variables.values():
                self._learn(name, value)

    def headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        masked = self.query(headers)
        for name in masked.keys() & {"cookie", "set-cookie", "location", "referer"}:
            masked[name] = self._cookies(name, masked[name]) if "cookie" in name else self._url(masked[name])
        return masked

    def query(self, query: Mapping[str, Any]) -> dict[str, Any]:
        masked = dict(query)
        for name, value in query.items():
            if is_key_in_head(name, value):
                masked[name] = self._mask(name, value)
        return masked

    def sent(self, body: Any) -> Any:
        """A request's body, or a tool's arguments."""
        if isinstance(body, str):
            return IN_TEXT.sub(lambda found: found[1] + self._mask("a key", found["value"]), body)
        return self._data(body, is_answer=False)

    def received(self, body: Any) -> Any:
        """The team is played this, and may check a download's hash, so only what is plainly a key is taken out."""
        if isinstance(body, str) and body.lstrip().startswith("<"):
            return IN_XML.sub(lambda found: found[1] + self._field("secret", found["value"], is_answer=True), body)
        return self._data(body, is_answer=True)

    def hide(self, value: T) -> T:
        """Without any secret's value. That a key goes to its own service is no leak, so nothing is reported."""
        with self._secrets.unreported():
            return self._secrets.redacted(value)

    def hide_bytes(self, raw: bytes) -> bytes:
        with self._secrets.unreported():
            return self._secrets.redact(raw)

    def _data(self, value: Any, is_answer: bool) -> Any:
        if isinstance(value, list):
            return [self._data(item, is_answer) for item in value]
        if isinstance(value, dict):
            return {name: self._field(name, item, is_answer) for name, item in value.items()}
        return self._text(value, is_answer) if isinstance(value, str) else value

    def _text(self, text: str, is_answer: bool) -> str:
        if "=" in text and text.startswith(("https://", "http://")):
            return self._url(text)
        if text.startswith(("{", "[")):  # As the result of an MCP tool is.
            text = self._json(text, is_answer)
        if "\n" in text:  # As a stream is.
            return _LINE_OF_JSON.sub(lambda line: (line[1] or "") + self._json(line[2], is_answer), text)
        return text

    def _json(self, text: str, is_answer: bool) -> str:
        data = readable(text.encode(errors="replace"), "")
        if isinstance(data, str) or (masked := self._data(data, is_answer)) == data:
            return text
        return spelt(masked)

    def _field(self, name: str, value: Any, is_answer: bool) -> Any:
        if is_key_in_body(name, value, is_answer):
            return self._mask(name, value)
        return self._data(value, is_answer)

    def _cookies(self, header: str, cookies: str) -> str:
        """What follows the first pair of a Set-Cookie are its attributes."""
        pair = r"(?m)^([^=;\n]*=)([^;\n]*)" if header == "set-cookie" else r"([^=;]*=)([^;]*)"

        def mask(found: re.Match[str]) -> str:
            if RANDOM.fullmatch(found[2]):
                self._learn("a cookie", found[2])
            return found[1] + MASK

        return re.sub(pair, mask, cookies)

    def _url(self, url: str) -> str:
        def mask(found: re.Match[str]) -> str:
            if self.query({found[1]: unquote_plus(found[2])})[found[1]] == MASK:
                return f"{found[1]}={MASK}"
            return found[0]

        return re.sub(r"(?<=[?&#])([^=&#\s]+)=([^&#\s]*)", mask, url)

    def _mask(self, name: str, value: Any) -> str:
        for one in value if isinstance(value, list) else [value]:
            self._learn(name, _SCHEME.sub("", str(one)))
        return MASK

    def _learn(self, name: str, value: str) -> None:
        if value in self.learnt or len(self.learnt) >= _MOST_LEARNT or not is_telling(value):
            return
        self.learnt.add(value)
        if self.hide_bytes(value.encode()) == value.encode():
            self._secrets.add_private([(name, value)])
