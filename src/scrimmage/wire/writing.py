"""What writing the four protocols has in common."""

from typing import Any

from scrimmage.text.encoding import encode

CREATED = 1_700_000_000
"""Replies carry a fixed time, so that a run can be repeated byte for byte."""


def json_text(value: Any) -> str:
    """Arguments as the string that goes on the wire. Text is sent as it is, valid or not."""
    return value if isinstance(value, str) else encode(value).decode()


def pieces(text: str) -> tuple[str, ...]:
    """Text as stream deltas. There are two, so that a client which keeps only one of them shows its bug."""
    half = len(text) // 2
    if half:
        return text[:half], text[half:]
    return (text,) if text else ()


def named_events(events: list[dict[str, Any]]) -> bytes:
    return b"".join([b"event: %s\ndata: %s\n\n" % (event["type"].encode(), encode(event)) for event in events])
