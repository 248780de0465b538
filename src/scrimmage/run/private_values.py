"""Tells private values from mere settings, and finds those that lie inside others."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, unquote_plus

from scrimmage.history.models import vendor
from scrimmage.run.env_credentials import credential_in
from scrimmage.scenario.model import Scenario
from scrimmage.spec import dump
from scrimmage.text.encoding import encode

_TELLING_NAME = re.compile("PASS|PWD|SECRET|KEY|TOKEN(?!S)|CREDENTIAL|AUTH|SALT|_PIN$", re.IGNORECASE)
_WORD_OR_NUMBER = re.compile(r"[A-Za-z]{,12}|[\d.]{,15}")
_MODEL_NAME = re.compile("MODEL(_NAME|_ID)?$", re.IGNORECASE)
_MODEL = re.compile(r"[a-z\d]{1,12}([./:-][a-z\d]{1,12})*")
_URL_PASSWORD = re.compile(r"://[^/:@]*:([^/@]+)@")
_URL_PARAMETER = re.compile(r"[?&#]([^=?&#]+)=([^&#]+)")
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{12}")


def private_among(candidates: list[tuple[str, str]], keys: dict[str, str], scenario: Scenario) -> list[tuple[str, str]]:
    """Names and values: the candidates that are private, and the private parts of those and of the keys."""
    # What a test only looks for in the team's text is no setting of the test.
    settings = encode({key: value for key, value in dump(scenario).items() if key not in ("expected", "rules")})
    private = [(name, value) for name, value in candidates if not _is_setting(name, value, settings)]
    for name, value in [*candidates, *keys.items()]:
        private += [(name, part) for field, part in _parts(name, value) if not _is_setting(field, part, settings)]
    return private


def credentials_among(values: list[tuple[str, str]], scenario: Scenario) -> list[tuple[str, str]]:
    """Of what `env` sets: the credentials, and those that lie inside a URL or JSON."""
    found = []
    for name, value in values:
        passwords = [("PASSWORD", password) for password in _URL_PASSWORD.findall(value)]
        passwords += [(field, unquote(password)) for field, password in passwords]
        for field, text in [(name, value), *passwords, *_fields(name, value)]:
            credential = credential_in(field, text)
            if credential and not _is_ordinary_word(credential, scenario):
                found.append((name, credential))
    return found


def _is_ordinary_word(value: str, scenario: Scenario) -> bool:
    """Such as a password that is also the name of its service, and so is bound to be in the logs."""
    return bool(_WORD_OR_NUMBER.fullmatch(value)) and any(
        value in name for name in [*scenario.services, *scenario.agents]
    )


def _parts(name: str, value: str) -> Iterator[tuple[str, str]]:
    """What a client may take out of a URL or of JSON and show alone, each with the name that it has in there."""
    for password in _URL_PASSWORD.findall(value):
        yield name, password
        yield name, unquote(password)
    for field, text in _fields(name, value):
        if _TELLING_NAME.search(field) or _RANDOM.search(text):
            yield field, text
        yield from _parts(field, text)


def _fields(name: str, value: str) -> Iterator[tuple[str, str]]:
    if value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            yield from _texts(name, json.loads(value, strict=False, parse_int=str))
    elif "://" in value:
        for field, text in _URL_PARAMETER.findall(value):
            yield from ((field, form) for form in dict.fromkeys([text, unquote_plus(text)]))


def _texts(name: str, data: Any) -> Iterator[tuple[str, str]]:
    if isinstance(data, str):
        yield name, data.encode(errors="replace").decode()  # JSON can spell half a surrogate pair.
    elif isinstance(data, dict):
        for field, item in data.items():
            yield from _texts(field, item)
    elif isinstance(data, list):
        for item in data:
            yield from _texts(name, item)


def _is_setting(name: str, value: str, scenario: bytes) -> bool:
    """Whether it is like `production` or a model's name: no secret, and needed to read a stored run."""
    plain = bool(_WORD_OR_NUMBER.fullmatch(value))
    written = encode(value)[1:-1] in scenario
    if _TELLING_NAME.search(name):
        return plain and written  # Such as POSTGRES_PASSWORD=postgres beside a service called postgres.
    model = _MODEL_NAME.search(name) or (_MODEL.fullmatch(value) and vendor(value))
    return plain or written or bool(model)
