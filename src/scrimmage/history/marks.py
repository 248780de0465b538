"""A mark is a made-up word in an improvised text. Wherever it turns up later, that text's work got there."""

import re
from hashlib import blake2b
from string import ascii_lowercase

from scrimmage.text.volatile import MARK

_MARK = re.compile(MARK, re.IGNORECASE)


def mark_for(name: str) -> str:
    """Only letters, so that it fits a name, a path or a host."""
    digest = blake2b(name.encode(errors="replace"), digest_size=5).digest()
    return "zq" + "".join(ascii_lowercase[byte % len(ascii_lowercase)] for byte in digest)


def every_mark(text: str) -> list[str]:
    """Each as often as it is there."""
    return [mark.lower() for mark in _MARK.findall(text)]


def marks_in(text: str) -> set[str]:
    """Other text may look like one by chance, so compare them with those that a reply had."""
    return set(every_mark(text))


def unmarked(text: str) -> str:
    return _MARK.sub("", text)
