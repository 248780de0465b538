"""Takes keys out of outside calls before they are stored.

A key is known by the name of the header or field that holds it, since it may be written into the program itself. From
then on its value is a private one, and so is hidden wherever else it turns up.
"""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import unquote_plus

from scrimmage.history.secrets import MIN_LENGTH, Secrets
from scrimmage.models.variables import DUMMY_KEY
from scrimmage.outside.calls import readable, spelt
from scrimmage.web import Request

T = TypeVar("T")

MASK = "[redacted]"

_SURE = (
    r"api_?key|access_?key|private_?key|secret_?key|subscription_?key|secret|pass(wor)?d|passphrase|authorization"
    r"|code_?verifier|client_?assertion|credentials?|(access|refresh|id|auth|bearer|session|api|security|private)_?token"
)
_LIKELY = r"key|key_id|token|jwt|auth|sig|signature|app_?id|sid|session|pwd|pass"
_HARMLESS = r"(idempotency|page|next|cursor|continuation|sync|cache|sort|partition|primary|public|websocket)_"
_IN_TEXT = re.compile(
    rf"""((?:{_SURE.replace("_?", "[_-]?")})(?:"\r\n\r\n|["']?\s*[:=]\s*["']?|>))(?P<value>[^\s"'<&]+)""", re.IGNORECASE
)
_IN_XML = re.compile(rf"(<(?:\w+:)?\w*(?:{_SURE})>)(?P<value>[^<\s]+)", re.IGNORECASE)
_NAME_OF_A_THING = re.compile(r"([\w-]{0,15}[/.: ])+[\w-]{0,15}")
"""As a file's is, in a `key`."""
_WORDS = re.compile(r"(?!Bearer |-----BEGIN).* .*|[A-Z_<>${}]+")
"""A phrase or a placeholder."""
_LINE_OF_JSON = re.compile(r"^(data: ?)?([{\[].*[}\]])(?=\r?$)", re.MULTILINE)
_RANDOM = re.compile(r"(?=.*\d)[\w.+=~-]{16,}")
_SHORTEST_WITHOUT_DIGIT = 16
_MOST_LEARNT = 200
"""Each makes all redaction slower, and a client may sign every request anew."""


class _Odds(Enum):
    """Whether a field of some name holds a key."""

    NO = auto()
    LIKELY = auto()
    SURE = auto()


@lru_cache(maxsize=4096)
def _odds(name: str) -> _Odds:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z0-9]+", "_", name).lower()
    if re.search(f"({_SURE})$", words):
        return _Odds.SURE
    if re.search(f"(^|_)({_LIKELY})$", words) and not re.search(_HARMLESS, words):
        return _Odds.LIKELY
    return _Odds.NO


class Keys:
    def __init__(self, secrets: Secrets, variables: Mapping[str, str]) -> None:
        self._secrets = secrets
        self._learnt: set[str] = set()
        self._variables = variables
        self._unseen = _keys_among(variables)
        """The team's own keys, which may be sent under any name, or in a path."""

    def look_for_variables(self, request: Request) -> None:
        for value in list(self._unseen):
            in_head = any(value in text for text in (request.path, request.query, *request.headers.values()))
            if in_head or value.encode(errors="replace") in request.body:
                self._learn(self._unseen.pop(value), value)

    def learn_variables(self, given: Mapping[str, str]) -> None:
        """The keys that a team gives to an MCP server, which may echo them."""
        for value, name in _keys_among(given).items():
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
            odds = _odds(name)
            if odds is _Odds.SURE or (odds is _Odds.LIKELY and _may_be_a_key(name, str(value))):
                masked[name] = self._mask(name, value)
        return masked

    def sent(self, body: Any) -> Any:
        """A request's body, or a tool's arguments."""
        if isinstance(body, str):
            return _IN_TEXT.sub(lambda found: found[1] + self._mask("a key", found["value"]), body)
        return self._data(body, is_answer=False)

    def received(self, body: Any) -> Any:
        """The team is played this, and may check a download's hash, so only what is plainly a key is taken out."""
        if isinstance(body, str) and body.lstrip().startswith("<"):
            return _IN_XML.sub(lambda found: found[1] + self._field("secret", found["value"], is_answer=True), body)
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
        if isinstance(value, str) and value.startswith(("https://", "http://")):
            return self._url(value)
        if isinstance(value, str) and value.startswith(("{", "[")):  # As the result of an MCP tool is.
            value = self._json(value, is_answer)
        if isinstance(value, str) and "\n" in value:  # As a stream is.
            return _LINE_OF_JSON.sub(lambda line: (line[1] or "") + self._json(line[2], is_answer), value)
        return value

    def _json(self, text: str, is_answer: bool) -> str:
        data = readable(text.encode(errors="replace"), "")
        if isinstance(data, str) or (masked := self._data(data, is_answer)) == data:
            return text
        return spelt(masked)

    def _field(self, name: str, value: Any, is_answer: bool) -> Any:
        if _holds_a_key(name, value, is_answer):
            return self._mask(name, value)
        return self._data(value, is_answer)

    def _cookies(self, header: str, cookies: str) -> str:
        """What follows the first pair of a Set-Cookie are its attributes."""
        pair = r"(?m)^([^=;\n]*=)([^;\n]*)" if header == "set-cookie" else r"([^=;]*=)([^;]*)"

        def mask(found: re.Match[str]) -> str:
            if _RANDOM.fullmatch(found[2]):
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
            self._learn(name, re.sub(r"(?i)^(bearer|basic|token|bot|key) ", "", str(one)))
        return MASK

    def _learn(self, name: str, value: str) -> None:
        if value in self._learnt or len(self._learnt) >= _MOST_LEARNT or not _is_telling(value):
            return
        self._learnt.add(value)
        if self.hide_bytes(value.encode()) == value.encode():
            self._secrets.add_private([(name, value)])


def _keys_among(variables: Mapping[str, str]) -> dict[str, str]:
    """Their names by their values."""
    return {
        value: name
        for name, value in variables.items()
        if _odds(name) is not _Odds.NO and _is_telling(value) and not value.startswith("/")
    }


def _may_be_a_key(name: str, value: str) -> bool:
    """For a header or a query."""
    return len(value) >= MIN_LENGTH and not (name == "key" and _NAME_OF_A_THING.fullmatch(value))


def _holds_a_key(name: str, value: Any, is_answer: bool) -> bool:
    """For a field of a body."""
    odds = _odds(name)
    if odds is _Odds.SURE and is_answer:  # A vocabulary has the word "password" too.
        return isinstance(value, str) and _is_telling(value) and not _WORDS.fullmatch(value)
    if odds is _Odds.SURE:
        return bool(value) and not isinstance(value, dict | bool)
    if is_answer and name.lower().endswith("key"):  # It names a thing, and replay needs that.
        return False
    return odds is _Odds.LIKELY and isinstance(value, str) and _RANDOM.fullmatch(value) is not None


def _is_telling(value: str) -> bool:
    """A word such as `password` cannot be hidden everywhere without garbling the record."""
    if len(value) < MIN_LENGTH or value == DUMMY_KEY or value.startswith("[redacted"):
        return False
    return len(value) >= _SHORTEST_WITHOUT_DIGIT or not value.isalpha()
