"""Keeps the keys that a recording holds out of a file that is meant to be committed."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import asdict, replace

from scrimmage.history.secrets import Secrets
from scrimmage.outside.key_signs import is_telling
from scrimmage.outside.keys import MASK, Keys
from scrimmage.run.environment import passed_variables
from scrimmage.scenario.model import Scenario
from scrimmage.text.json_text import data_in

T = TypeVar("T")

_SHORTEST_SECRET_PATH = 16
_PASSWORD_IN_A_URL = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
"""In running text, so it ends at a blank. A variable's value is one URL, and its password may hold one."""


def keys_in(texts: Iterable[str]) -> list[str]:
    """They are known as in an HTTP call: by the name that they go under. The longest come first."""
    keys = Keys(Secrets(), {})
    passwords: set[str] = set()
    for text in texts:
        keys.received(data_in(text))
        keys.sent(text)
        passwords.update(filter(is_telling, _PASSWORD_IN_A_URL.findall(text)))
    return sorted(keys.learnt | passwords, key=lambda key: (-len(key), key))


def without_passed_paths(outside: dict[str, T], scenario: Scenario) -> dict[str, T]:
    """The path of a URL that comes from the user's environment may be a key, as a webhook's is."""
    urls = [urlsplit(value) for value in passed_variables(scenario).values() if value.startswith("http")]
    places = {
        f"{url.hostname}{url.path}": f"{url.hostname}/*" for url in urls if len(url.path) >= _SHORTEST_SECRET_PATH
    }
    found = {}
    for address, answers in outside.items():
        method, _, place = address.rpartition(" ")
        found[f"{method} {places[place]}" if place in places else address] = answers
    return found


def hidden(value: T, keys: list[str]) -> T:
    found: Any = value
    if not keys:
        return value
    if isinstance(found, str):
        for key in keys:
            found = found.replace(key, MASK)
    elif isinstance(found, list):
        found = [hidden(item, keys) for item in found]
    elif isinstance(found, dict):
        found = {name: hidden(item, keys) for name, item in found.items()}
    elif isinstance(found, Struct):
        found = replace(found, **hidden(asdict(found), keys))
    result: T = found
    return result
