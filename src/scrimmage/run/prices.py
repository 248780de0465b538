"""The few prices that a suite needs, kept on disk for the day. Loading them all takes longer than a scripted run."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import strftime

import msgspec
from msgspec import Struct

from scrimmage.metrics.prices import Rates, look_up

FORMAT = 2


class _Kept(Struct):
    format: int
    edition: str
    rates: dict[str, Rates | None]


def remembered(model: str, size: int) -> Rates | None:
    """A `PriceList`. A file that is stale, damaged or cannot be written costs only time."""
    kept, key = _load(), f"{size} {model}"
    if key not in kept.rates:
        kept.rates[key] = look_up(model, size)
        with suppress(OSError, RuntimeError):
            _save(kept)
    return kept.rates[key]


def _file() -> Path:
    """Raises RuntimeError for a user with no home."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "scrimmage", "prices.json")


@cache
def _load() -> _Kept:
    from importlib.util import find_spec

    package = find_spec("genai_prices")
    assert package and package.origin
    edition = f"{strftime('%Y-%m-%d')} {os.stat(package.origin).st_mtime_ns}"  # A price may start on a date.
    with suppress(OSError, RuntimeError, ValueError, msgspec.DecodeError):
        kept = msgspec.json.decode(_file().read_bytes(), type=_Kept)
        if (kept.format, kept.edition) == (FORMAT, edition):
            return kept
    return _Kept(FORMAT, edition, {})


def _save(kept: _Kept) -> None:
    """In place: a worker that reads half of it takes it for damaged, and no draft is ever left behind."""
    _file().parent.mkdir(parents=True, exist_ok=True)
    _file().write_bytes(msgspec.json.encode(kept))
