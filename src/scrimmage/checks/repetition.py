"""Whether a request or a call only repeats an earlier one."""

import re

import msgspec

from scrimmage.history import Event, History
from scrimmage.history.fields import request_of, whole_field

AT_ONCE = 8
"""How many of the latest conversations a new one is compared with."""

_INCIDENTAL = re.compile(
    r"""
    \b (?: attempt | retry | try ) \W{1,3} \d+
    | \d\d:\d\d:\d\d (?: \.\d+ )? | \b [12]\d{9} \.\d+    # times
    | [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} -[0-9a-f]{12}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_canonical = msgspec.json.Encoder(order="sorted").encode


def restates(later: str, earlier: str) -> bool:
    """Whether the later text is the earlier one with something put in, such as an error. Times and ids aside."""
    later, earlier = _INCIDENTAL.sub("", later), _INCIDENTAL.sub("", earlier)
    if not len(later) > len(earlier) > 0:
        return later == earlier
    parting = next((at for at, letter in enumerate(earlier) if letter != later[at]), len(earlier))
    return later.endswith(earlier[parting:])


def adds_words(later: str, earlier: str) -> bool:
    later_words, earlier_words = (set(re.findall(r"\w+", _INCIDENTAL.sub("", text))) for text in (later, earlier))
    return not later_words <= earlier_words


def call_of(event: Event) -> bytes:
    return _canonical([str(event.data.get("tool")), event.data.get("args")])


def results_of(history: History) -> dict[str, Event]:
    """Each `tool.returned`, by its call's id."""
    return {str(event.data["id"]): event for event in history.of("tool.returned") if "id" in event.data}


def conversation_of(history: History, event: Event) -> str | None:
    request = request_of(history, event)
    return str(request.data.get("conversation")) if request else None


def opening_text(history: History, conversation: str | None) -> str | None:
    """The first user text of a conversation, where it is stored."""
    message = history.content(conversation)
    return message.get("text", "") if message else None


def latest_text(history: History, request: Event) -> str:
    return str(whole_field(history, request, "text") or "")
