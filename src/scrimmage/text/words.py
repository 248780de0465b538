"""Small pieces of the sentences that verdicts and errors are made of."""

import re
from collections.abc import Sequence
from unicodedata import normalize

_LISTED = 5
_QUOTED = 80


def listing(items: Sequence[str], named: int = _LISTED) -> str:
    """`a, b and c`; a long list is cut short."""
    if len(items) > named + 1:
        items = [*items[:named], f"{len(items) - named} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    """`1 time`, `2 times`, `2 replies`."""
    if number != 1 and noun.endswith("ly"):
        return f"{number:,} {noun[:-1]}ies"
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(text: str) -> str:
    """Text from a history, on one line and of a length to be read."""
    line = " ".join(text.split())
    return f'"{line[:_QUOTED]}…"' if len(line) > _QUOTED else f'"{line}"'


def slug(name: str) -> str:
    return re.sub(r"\W+", "-", normalize("NFC", name).lower()).strip("-")
