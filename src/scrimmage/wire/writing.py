"""What writing the protocols has in common."""

from collections.abc import Callable, Sequence
from typing import Any

from scrimmage.text.encoding import encode

CREATED = 1_700_000_000
"""Replies carry a fixed time, so that a run can be repeated byte for byte."""

REFUSAL = "I'm sorry, I can't help with that."
"""What a model that declines says, where a protocol needs words and none were given."""

Split = Callable[[str], Sequence[str]]
"""Cuts a text into the deltas of a stream."""


def json_text(value: Any) -> str:
    """Arguments as the string that goes on the wire. Text is sent as it is, valid or not."""
    return value if isinstance(value, str) else encode(value).decode()


def splitter(luck: int) -> Split:
    """The same `luck` cuts the same text in the same places."""

    def split(text: str) -> list[str]:
        size = len(text)
        if size < 2:
            return [text] if text else []
        # There are at least two pieces, so that a client which keeps only one of them shows its bug.
        first, second = sorted([1 + luck % (size - 1), 1 + (luck >> 32) % (size - 1)])
        if first == second:
            return [text[:first], text[first:]]
        return [text[:first], text[first:second], text[second:]]

    return split


def named_events(events: list[dict[str, Any]]) -> bytes:
    return b"".join([b"event: %s\ndata: %s\n\n" % (event["type"].encode(), encode(event)) for event in events])
