"""How a key is told from data: by the name that it goes under, and by its looks."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from scrimmage.history.secrets import MIN_LENGTH
from scrimmage.models.variables import DUMMY_KEY

_SURE = (
    r"api_?key|access_?key|private_?key|secret_?key|subscription_?key|secret|pass(wor)?d|passphrase|authorization"
    r"|code_?verifier|client_?assertion|credentials?|(access|refresh|id|auth|bearer|session|api|security|private)_?token"
)
_LIKELY = r"key|key_id|token|jwt|auth|sig|signature|app_?id|sid|session|pwd|pass"
_HARMLESS = r"(idempotency|page|next|cursor|continuation|sync|cache|sort|partition|primary|public|websocket)_"
IN_TEXT = re.compile(
    rf"""((?:{_SURE.replace("_?", "[_-]?")})(?:"\r\n\r\n|["']?\s*[:=]\s*["']?|>))(?P<value>[^\s"'<&]+)""", re.IGNORECASE
)
IN_XML = re.compile(rf"(<(?:\w+:)?\w*(?:{_SURE})>)(?P<value>[^<\s]+)", re.IGNORECASE)
_NAME_OF_A_THING = re.compile(r"([\w-]{0,15}[/.: ])+[\w-]{0,15}")
"""As a file's is, in a `key`."""
_WORDS = re.compile(r"(?!Bearer |-----BEGIN).* .*|[A-Z_<>${}]+")
"""A phrase or a placeholder."""
RANDOM = re.compile(r"(?=.*\d)[\w.+=~-]{16,}")
_SHORTEST_WITHOUT_DIGIT = 16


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


def keys_among(variables: Mapping[str, str]) -> dict[str, str]:
    """Their names by their values."""
    return {
        value: name
        for name, value in variables.items()
        if _odds(name) is not _Odds.NO and is_telling(value) and not value.startswith("/")
    }


def is_key_in_head(name: str, value: Any) -> bool:
    """For a header or a query."""
    odds = _odds(name)
    if odds is not _Odds.LIKELY:
        return odds is _Odds.SURE
    return len(str(value)) >= MIN_LENGTH and not (name == "key" and _NAME_OF_A_THING.fullmatch(str(value)))


def is_key_in_body(name: str, value: Any, is_answer: bool) -> bool:
    odds = _odds(name)
    if odds is _Odds.NO:
        return False
    if odds is _Odds.SURE and is_answer:  # A vocabulary has the word "password" too.
        return isinstance(value, str) and is_telling(value) and not _WORDS.fullmatch(value)
    if odds is _Odds.SURE:
        return bool(value) and not isinstance(value, dict | bool)
    if is_answer and name.lower().endswith("key"):  # It names a thing, and replay needs that.
        return False
    return isinstance(value, str) and RANDOM.fullmatch(value) is not None


def is_telling(value: str) -> bool:
    """A word such as `password` cannot be hidden everywhere without garbling the record."""
    if len(value) < MIN_LENGTH or value == DUMMY_KEY or value.startswith("[redacted"):
        return False
    return len(value) >= _SHORTEST_WITHOUT_DIGIT or not value.isalpha()
