"""Mends the secrets that a terminal's codes have split, as a highlighter's colours do, so that they are redacted."""

import re

from scrimmage.history.secrets import Secrets

_MOST_HELD = 2**16
_ESCAPE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\([0-~]")
_UNSEEN = re.compile(_ESCAPE.pattern + rb"|\r(?=\n)")
_UNFINISHED = re.compile(rb"(?:\r|\x1b(?:\[[0-?]*[ -/]*|\()?)\Z")


def mended(raw: bytes, secrets: Secrets, is_last: bool = False) -> tuple[bytes, bytes]:
    """What can be passed on, with the escapes from within each secret put after it, and the rest.

    The rest may start a secret, an escape or a line end that the next chunk completes.
    """
    end = len(raw)
    if not is_last and (unfinished := _UNFINISHED.search(raw, max(0, end - 100))):
        end = unfinished.start()
    if not secrets:
        return raw[:end], raw[end:]
    seen = _UNSEEN.sub(b"", raw[:end])
    settled = len(seen) if is_last else secrets.settled(seen)
    spans = secrets.spans(seen[:settled])
    if not spans and settled == len(seen):
        return raw[:end], raw[end:]

    places = _places_of_the_seen(raw[:end])
    if settled < len(seen) and end - places[settled] < _MOST_HELD:
        end = places[settled]
    pieces = []
    done = 0
    for start, stop in spans:
        first = places[start]
        after = places[stop - 1] + 1
        pieces += [raw[done:first], seen[start:stop], *_ESCAPE.findall(raw, first, after)]
        done = after
    return b"".join([*pieces, raw[done:end]]), raw[end:]


def _places_of_the_seen(raw: bytes) -> list[int]:
    places: list[int] = []
    start = 0
    for unseen in _UNSEEN.finditer(raw):
        places += range(start, unseen.start())
        start = unseen.end()
    return [*places, *range(start, len(raw))]
