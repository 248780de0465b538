"""Whether a request only asks again what was asked before."""

import re

from scrimmage.history import Event, History
from scrimmage.history.fields import whole_field

AT_ONCE = 8
"""How many of the latest conversations a new one is compared with."""

_INCIDENTAL = re.compile(
    r"\b(?:attempt|retry|try)\W{1,3}\d+|\d\d:\d\d:\d\d(?:\.\d+)?|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    re.IGNORECASE,
)


def restates(later: str, earlier: str) -> bool:
    """Whether the later text is the earlier one with something put in, such as an error. Times and ids aside."""
    later, earlier = _INCIDENTAL.sub("", later), _INCIDENTAL.sub("", earlier)
    if not len(later) > len(earlier) > 0:
        return later == earlier
    parting = next((at for at, letter in enumerate(earlier) if letter != later[at]), len(earlier))
    return later.endswith(earlier[parting:])


def opening_text(history: History, conversation: str | None) -> str | None:
    """The first user text of a conversation, where it is stored."""
    message = history.content(conversation)
    return message.get("text", "") if message else None


def latest_text(history: History, request: Event) -> str:
    return str(whole_field(history, request, "text") or "")
