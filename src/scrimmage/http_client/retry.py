"""Which failed requests are worth sending again, and how long to wait first."""

import time
from collections.abc import Callable

_MOST_DOUBLINGS = 5
_ABSURD_SECONDS = 10**9

Header = Callable[[str], str | None]
"""Looks up a response's header by its name in lower case."""


def is_transient(status: int, body: str) -> bool:
    """Whether the same request may succeed later. A quota that is used up comes as a 429 too, and never does."""
    return (status in (408, 409, 429) or status >= 500) and "insufficient_quota" not in body


def pause_after(attempt: int, first_pause: float, asked: float | None) -> float:
    """Seconds to wait after this attempt, counted from 0. The pause doubles, and is never less than was asked for."""
    backoff: float = first_pause * 2 ** min(attempt, _MOST_DOUBLINGS)
    return max(backoff, asked or 0)


def retry_after(header: Header) -> float | None:
    """The seconds that a response asks its client to wait; None if it does not say."""
    milliseconds = _amount(header("retry-after-ms"))
    if milliseconds is not None:
        return milliseconds / 1000
    text = header("retry-after")
    if not text:
        return None
    seconds = _amount(text)
    return _seconds_until(text) if seconds is None else seconds


def _amount(text: str | None) -> float | None:
    try:
        amount = float(text or "")
    except ValueError:
        return None
    return amount if 0 <= amount < _ABSURD_SECONDS else None


def _seconds_until(date: str) -> float | None:
    from scrimmage.text.times import parse_date  # Every built-in agent loads this module, and few meet a date.

    try:
        return max(parse_date(date).timestamp() - time.time(), 0)
    except ValueError:
        return None
