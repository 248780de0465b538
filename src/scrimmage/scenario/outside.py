"""Who answers the team's HTTP calls."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import unquote

from msgspec import UNSET

from scrimmage.history.matching import named
from scrimmage.scenario.answers import Answer
from scrimmage.scenario.script import file_problems
from scrimmage.spec import Context, Invalid, Parse, Problems
from scrimmage.spec.values import declared

_ADDRESS = r"(?:(?P<method>[A-Za-z]+|\*) +)?(?P<host>[^\s/:@]+)(?::(?P<port>[0-9]{1,5}))?(?P<path>/\S*)?"
_LOOPBACK = r"localhost|.*\.localhost|127(\.[0-9]+){3}|0\.0\.0\.0|::1"
_HEADER_NAME = r"[\w!#$%&'*+.^`|~-]+"
_MOST_PORTS = 65535


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    return re.fullmatch(_LOOPBACK, host) is not None


class Address(NamedTuple):
    """A key of `outside`, taken apart. All but the port may be globs."""

    method: str
    host: str
    port: int | None
    path: str

    @property
    def is_local(self) -> bool:
        return self.host == "localhost"

    def fits(self, method: str, host: str, port: int, path: str) -> bool:
        return (
            self.port in (None, port)
            and fnmatchcase(host, self.host)
            and named(self.path, unquote(path))
            and fnmatchcase(method, self.method)
        )


@lru_cache(maxsize=1024)
def address_of(text: str) -> Address:
    """Raises `Invalid`."""
    if "://" in text:
        raise Invalid("an address has no scheme, since it stands for both", f"write {re.sub('[a-z]+://', '', text)}")
    found = re.fullmatch(_ADDRESS, text)
    if not found or int(found["port"] or 0) > _MOST_PORTS:
        raise Invalid(f'"{text}" is not an address', "write [METHOD ]HOST[/PATH], such as POST pay.test/charges")
    if re.search(r"\?.*=", text):
        raise Invalid("an address has no query", "match it in the answer, with when: {query: {NAME: VALUE}}")
    host = found["host"].lower()
    with suppress(UnicodeError):
        host = host if host.isascii() else host.encode("idna").decode()
    port = int(found["port"]) if found["port"] else None
    if is_loopback(host):
        if not port:
            raise Invalid(
                "the team's own loopback traffic is left alone", "name the one port that Scrimmage is to take"
            )
        host = "localhost"
    return Address((found["method"] or "*").upper(), host, port, unquote(found["path"] or "*"))


def _checked(text: str, context: Context) -> str:
    address_of(text)
    return text


AddressText = Annotated[str, Parse(_checked, {"type": "string"})]


class HttpAnswer(Answer, frozen=True):
    """One answer of an HTTP service, or where to get it."""

    shorthand = "from"

    status: int = 200
    headers: dict[str, str] = {}
    json: Any = UNSET
    body: str | None = None
    from_: Literal["record", "live", "improvise"] | None = None
    """The real host, under `--models record` or `live`. Otherwise `record` is played from the cassette.
    `improvise` never asks it: the answer is the cassette's, a plausible one or a clean failure."""
    ignore: list[str] = []
    """With `record`: fields of the query or the body that may differ from the recorded ones."""
    service: Annotated[str, declared("service")] | None = None
    """One of `services`, which is asked at its NAME_PORT."""

    @property
    def is_improvised(self) -> bool:
        return self.from_ == "improvise"

    def problems(self, context: Context) -> Problems:
        given = {"json": self.json is not UNSET, "body": self.body is not None}
        yield from self._at_most_one(given | {"from": self.from_, "service": self.service})
        yield from self._never_asked("args", instead="query or body")
        yield from file_problems(self.json, context, ("json",))
        if not 200 <= self.status <= 599:
            yield Invalid(f"{self.status} is not a final HTTP status", "use one such as 200 or 404", ["status"])
        if (self.from_ or self.service or self.python) and (self.status != 200 or self.headers):
            yield Invalid("this answer brings its own status and headers", "remove them, or use a fault")
        if self.ignore and self.from_ != "record":
            yield Invalid("only a recording is compared with the call", "add from: record", ["ignore"])
        for name in self.headers:
            if not re.fullmatch(_HEADER_NAME, name, re.ASCII):
                yield Invalid(f"{name!r} cannot name a header", "use letters, digits and -", ["headers", name])
