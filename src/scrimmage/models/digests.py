"""Short names for what a request holds, which are the same in two identical runs."""

import json
from functools import lru_cache
from hashlib import sha1
from typing import Any

from scrimmage.exchange.cassette import Placeholders
from scrimmage.text import volatile
from scrimmage.wire.reading import MALFORMED, as_list

WHOLE = "*"

# Numbers and paths stay, since they make another request.
_VOLATILE = volatile.any_of(
    volatile.ISO_DATE,
    volatile.SLASHED_DATE,
    rf"\b{volatile.TIME_OF_DAY}",
    volatile.SPELT_DATE,
    rf"\b{volatile.UUID}\b",
    volatile.hex_id(12),
    volatile.SHELL_NOTE,
    volatile.RUN_FOLDER,
)


@lru_cache(maxsize=4096)
def steady(text: str) -> str:
    """Text without what differs between two identical runs."""
    return _VOLATILE.sub("…", text)


def digest(text: str) -> str:
    return sha1(text.encode(errors="replace"), usedforsecurity=False).hexdigest()[:8]


def settings_of(body: bytes, placeholders: Placeholders) -> dict[str, str]:
    """It knows no protocol, so any setting tells two requests apart, and so does an image or an earlier turn."""

    def text(value: Any) -> str:
        return placeholders.hide(json.dumps(value, sort_keys=True, ensure_ascii=False))

    try:
        fields = json.loads(body)
    except MALFORMED:  # In a field that the gateway does not read.
        return {WHOLE: digest(body.decode(errors="replace"))}
    digests = {}
    exact = []
    for name, value in sorted(fields.items()):
        texts = list(map(text, as_list(value)))  # Item by item, since each request repeats most of them.
        if name == "tools":  # Frameworks that keep them in a set send them in any order.
            texts.sort()
        digests[name] = digest("\n".join(map(steady, texts)))
        exact += [name, *texts]
    return digests | {WHOLE: digest("\n".join(exact))}
