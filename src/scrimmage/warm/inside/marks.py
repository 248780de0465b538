"""Puts a run's own folder, port and secret wherever the imports have kept those of the warm parent.

Nearly every client reads its base URL or HOME at import, so leaving those packages out would leave nothing. The parent
is therefore given stand-ins, called marks, that are random and just as long as the real ones. Each copy of a mark in
its memory is overwritten in the fork, whether it is part of a path, a default or a compiled schema.
"""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_ENCODINGS = ("ascii", "utf-16-le", "utf-32-le")
"""A text with one wide character is wide throughout."""
_CHUNK = 2**20
_HASH_OFFSET = 24
_NO_HASH = b"\xff" * 8


class Marks:
    """Made last of all, since a copy that is made afterwards is not found."""

    def __init__(self, marks: list[str], ports: list[int]) -> None:
        self._texts: list[str] = []
        self._tables: list[Any] = []
        self.contexts: list[Any] = []
        """For TLS. They hold the certificates of the time of the import."""
        self.has_bare_port = False
        """Whether a package has taken an address apart. A number cannot be overwritten."""
        self._look_at_objects(marks, ports)
        self._needles = [(mark.encode(code), index, code) for index, mark in enumerate(marks) for code in _ENCODINGS]
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            self._places = _find(memory.fileno(), [needle for needle, _, _ in self._needles])

    def replace(self, marks: list[str]) -> None:
        with open("/proc/self/mem", "r+b", buffering=0) as file:
            memory = file.fileno()
            hashes = [id(text) + _HASH_OFFSET for text in self._texts if _has_hash_there(memory, text)]
            for (old, index, code), places in zip(self._needles, self._places):
                new = marks[index].encode(code)
                found = [bytearray(len(old))]
                for place in places:
                    # The memory may be in other use by now. Nothing is allocated between the look and the write.
                    if _read_into(memory, found, place) and found[0] == old:
                        os.pwrite(memory, new, place)
            for place in hashes:
                os.pwrite(memory, _NO_HASH, place)
        for table in self._tables:
            entries = list(table.items() if isinstance(table, dict) else table)
            table.clear()
            table.update(entries)

    def _look_at_objects(self, marks: list[str], ports: list[int]) -> None:
        """Finds what overwriting alone would get wrong."""
        contexts = tuple(kind for kind in object.__subclasses__() if kind.__name__ == "_SSLContext")
        bare = {*ports, *map(str, ports)}
        shortest = min(map(len, marks))
        tables = []
        holders = [thing for thing in gc.get_objects() if thing is not ports and thing is not marks]
        for holder in holders:
            kind = type(holder)
            things = gc.get_referents(holder)
            if kind is dict or kind is set:
                tables.append(holder)
                things += holder
            elif issubclass(kind, contexts) and holder.cert_store_stats()["x509"]:
                self.contexts.append(holder)
            for thing in things if holder is not bare else ():
                kind = type(thing)
                if kind is str and len(thing) >= shortest:
                    if any(mark in thing for mark in marks):
                        self._texts.append(thing)
                elif kind is str or kind is int:
                    self.has_bare_port |= thing in bare
                elif (kind is tuple or kind is dict) and not gc.is_tracked(thing):
                    holders.append(thing)
        marked = set(self._texts)
        self._tables = [table for table in tables if not marked.isdisjoint(table)]


def _has_hash_there(memory: int, text: str) -> bool:
    return hash(text).to_bytes(8, sys.byteorder, signed=True) == os.pread(memory, 8, id(text) + _HASH_OFFSET)


def _read_into(memory: int, buffers: list[bytearray], place: int) -> int:
    try:
        return os.preadv(memory, buffers, place)
    except OSError:
        return 0


def _find(memory: int, needles: list[bytes]) -> list[list[int]]:
    places: list[list[int]] = [[] for _ in needles]
    chunk = bytearray(_CHUNK + max(map(len, needles)))
    for start, end in _used_memory():
        for offset in range(start, end, _CHUNK):
            size = min(_read_into(memory, [chunk], offset), end - offset)
            for needle, found in zip(needles, places):
                at = chunk.find(needle, 0, size)
                while 0 <= at < _CHUNK:
                    found.append(offset + at)
                    at = chunk.find(needle, at + 1, size)
    for needle, found in zip(needles, places):  # The needle itself must stay as it is.
        found[:] = [place for place in found if not 0 <= place - id(needle) < sys.getsizeof(needle)]
    return places


def _used_memory() -> Iterator[tuple[int, int]]:
    with open("/proc/self/smaps") as file:
        lines = [line.split() for line in file]
    for words in lines:
        if not words[0].endswith(":"):
            start, end = (int(address, 16) for address in words[0].split("-"))
            is_private = words[1] == "rw-p"
            is_used = False
        elif words[0] in ("Anonymous:", "Swap:") and words[1] != "0" and is_private and not is_used:
            is_used = True
            yield start, end
