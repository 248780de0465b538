"""Reads and writes calendar times. A time that names no zone is UTC. Every reader raises ValueError."""

import math
from datetime import UTC, datetime

_LAST_SECOND = 10**11
"""In the year 5138. A Unix time above this counts in a smaller unit."""
_NANOSECONDS = (10**9, 10**6, 10**3, 1)
"""In a second, a millisecond, a microsecond and a nanosecond."""


def parse_iso(text: str) -> datetime:
    """An ISO 8601 date or time, in UTC."""
    return _in_utc(datetime.fromisoformat(text.strip().upper()))


def format_iso(time: datetime, timespec: str = "microseconds") -> str:
    """In UTC and at a fixed width, so that text order is time order."""
    return _in_utc(time).isoformat(timespec=timespec).replace("+00:00", "Z")


def parse_date(text: str) -> datetime:
    """A time as logs and headers write it: ISO 8601, `2030/01/31 12:00:00 UTC`, or an HTTP date."""
    text = text.strip()
    try:
        return parse_iso(text.upper().replace("/", "-").removesuffix(" UTC").replace(" +", "+"))
    except ValueError:
        return _parse_http_date(text)


def nanoseconds_in_unit(unix_time: float) -> int:
    """The length of the unit that a Unix time counts in. Its size tells seconds from milli-, micro- and nanoseconds."""
    for unit in _NANOSECONDS:
        if unix_time * unit < _LAST_SECOND * 10**9:
            return unit
    return 1


def unix_seconds(value: object) -> float:
    """Seconds since 1970, from a Unix time of any usual unit or from what `parse_date` reads."""
    text = str(value)
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if abs(number) < 1e21:
        return number / (10**9 // nanoseconds_in_unit(number))
    try:
        return parse_date(text).timestamp()
    except ValueError:
        raise ValueError(f"{value!r} is not a time; write ISO 8601 or seconds since 1970") from None


def _parse_http_date(text: str) -> datetime:
    from email.utils import parsedate_to_datetime  # Slow to import, and seldom needed.

    try:
        return _in_utc(parsedate_to_datetime(text))
    except OverflowError as error:
        raise ValueError(str(error)) from None


def _in_utc(time: datetime) -> datetime:
    if time.tzinfo is None:
        return time.replace(tzinfo=UTC)
    try:
        return time.astimezone(UTC)
    except OverflowError as error:
        raise ValueError(str(error)) from None
