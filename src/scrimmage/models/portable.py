"""Takes a run's own paths out of a provider's response, and leaves its signatures and all else as they came."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

from scrimmage.exchange.cassette import Placeholders
from scrimmage.text.encoding import encode
from scrimmage.wire.reading import MALFORMED, parse

_Slot = tuple[Any, Any]
"""A map or a list, and the key of a text in it."""


def portable(body: bytes, placeholders: Placeholders) -> bytes:
    """For one JSON document, or a stream that has one on a line."""
    lines = [body] if _document(body) is not None else body.split(b"\n")
    documents = [_document(line.removeprefix(b"data:")) for line in lines]
    fields: dict[tuple[Any, ...], list[_Slot]] = defaultdict(list)
    for name, slot in _texts(documents, ()):
        fields[name].append(slot)
    for slots in fields.values():
        pieces = _regrouped([holder[key] for holder, key in slots], placeholders)
        for (holder, key), piece in zip(slots, pieces, strict=True):
            holder[key] = placeholders.hide(piece)
    return b"\n".join(map(_line, lines, documents))


def _document(raw: bytes) -> Any:
    try:
        return parse(raw)
    except MALFORMED:
        return None


def _line(old: bytes, document: Any) -> bytes:
    if document is None:
        return old
    opening = b"data: " if old.startswith(b"data:") else b""
    ending = b"\r" if old.endswith(b"\r") else b""
    return opening + encode(document) + ending


def _texts(holder: Any, name: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], _Slot]]:
    """Each text, under a name that the deltas of one streamed field share."""
    if isinstance(holder, dict):
        index = str(holder.get("index", holder.get("output_index")))
        children = [(key, (*name, index, key)) for key in holder]
    elif isinstance(holder, list):
        children = [(place, name) for place in range(len(holder))]
    else:
        return
    for key, inner in children:
        if isinstance(holder[key], str):
            yield inner, (holder, key)
        else:
            yield from _texts(holder[key], inner)


def _regrouped(pieces: list[str], placeholders: Placeholders) -> list[str]:
    """A path that a stream split goes whole into the piece where it begins."""
    whole = "".join(pieces)
    cuts = [0, *accumulate(map(len, pieces))]
    for start, end in placeholders.spans(whole):
        cuts = [end if start < cut < end else cut for cut in cuts]
    return [whole[start:end] for start, end in pairwise(cuts)]
