"""Puts a run's own folder, port and secret wherever the imports have kept those of the warm parent.

Nearly every client reads its base URL or HOME at import, so leaving those packages out would leave nothing. The parent
is therefore given stand-ins, called marks, that are just as long as the real ones. In the fork, each text that holds a
mark is overwritten where it lies. That reaches it in a tuple, a default or a compiled schema, which nothing else could.
"""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_HEADER = object.__basicsize__
"""An object's count of references and its type. All that follows in a text belongs to its content."""


class Marks:
    """Made last of all, since a text that is made afterwards is not found."""

    def __init__(self, marks: list[str], ports: list[int]) -> None:
        holders = [holder for holder in gc.get_objects() if holder is not ports]
        self._marks = marks
        self._texts: dict[int, Any] = {}
        self._paths: list[Any] = []
        self.contexts: list[Any] = []
        """For TLS. They hold the certificates of the time of the import."""
        self.is_stuck = False
        """Whether a package has kept a mark in a form that cannot be overwritten, such as the port as a number."""
        self._look_at_holders(holders)
        self._look_at_values(holders, ports)
        keys = {*self._texts, *map(id, self._paths)}
        tables = [holder for holder in holders if type(holder) in (set, frozenset) or issubclass(type(holder), dict)]
        tables = [table for table in tables if not keys.isdisjoint(map(id, _keys_of(table)))]
        # Python's own table of interned texts must not be emptied: it does not count its references.
        interned = sys.intern(os.urandom(8).hex())
        self._tables = [table for table in tables if interned not in _keys_of(table)]
        self.is_stuck |= any(type(table) is frozenset for table in self._tables)

    def replace(self, marks: list[str]) -> None:
        """In a fork. Even what `/proc` shows of its variables is changed, since `clean` goes by that."""
        pairs = [(old.encode(), new.encode()) for old, new in zip(self._marks, marks)]
        replaced = [(text, _with(text, pairs)) for text in self._texts.values()]
        self._replaced = [(old, new) for old, new in replaced if new is not old]  # Kept: an old one may point into it.
        with open("/proc/self/stat", "rb") as file:
            start, end = map(int, file.read().rpartition(b")")[2].split()[47:49])
        with open("/proc/self/mem", "r+b", buffering=0) as file:
            memory = file.fileno()
            for old, new in self._replaced:  # With the content goes its hash, which is not yet known.
                os.pwrite(memory, os.pread(memory, sys.getsizeof(new) - _HEADER, id(new) + _HEADER), id(old) + _HEADER)
            os.pwrite(memory, _with(os.pread(memory, end - start, start), pairs), start)
        for path in self._paths:
            with suppress(AttributeError):
                del path._hash
        for table in self._tables:
            entries = list(table.items() if isinstance(table, dict) else table)
            table.clear()
            table.update(entries)

    def _is_marked(self, text: Any) -> bool:
        if not isinstance(text, str):
            text = bytes(text).decode("latin-1")
        return any(mark in text for mark in self._marks)

    def _look_at_holders(self, holders: list[Any]) -> None:
        kinds = set(map(type, holders))
        contexts = {kind for kind in kinds if _is_a(kind, "_SSLContext")}
        paths = {kind for kind in kinds if _is_a(kind, "PurePath")}
        patterns = {kind for kind in kinds if kind.__name__ == "Pattern" and kind.__module__ == "re"}
        subclasses = {kind for kind in kinds if issubclass(kind, (str, bytes))}
        wanted = contexts | paths | patterns | subclasses
        for holder in [holder for holder in holders if type(holder) in wanted]:
            kind = type(holder)
            if kind in contexts and holder.cert_store_stats()["x509"]:
                self.contexts.append(holder)
            elif kind in paths and self._is_marked(str(holder)):
                self._paths.append(holder)
            elif kind in patterns:
                self.is_stuck |= self._is_marked(holder.pattern or "")
            elif kind in subclasses:
                self.is_stuck |= self._is_marked(holder)

    def _look_at_values(self, holders: list[Any], ports: list[int]) -> None:
        spelt = set(map(str, ports))
        counts = {port + step: 0 for port in ports for step in (-1, 0, 1)}
        shortest = min(map(len, self._marks))
        for thing in _held_by(holders):
            kind = type(thing)
            if (kind is str or kind is bytes) and len(thing) >= shortest:
                if self._is_marked(thing):
                    self._texts[id(thing)] = thing
            elif kind is str:
                self.is_stuck |= thing in spelt
            elif kind is int and thing in counts:
                counts[thing] += 1
            elif kind is bytearray:
                self.is_stuck |= self._is_marked(thing)
        # A table of all numbers, as a tokenizer's is, holds a port's neighbours as often as the port.
        self.is_stuck |= any(counts[port] > min(counts[port - 1], counts[port + 1]) for port in ports)


def _held_by(holders: list[Any]) -> Iterator[Any]:
    """Adds to `holders` the tuples and dicts that the collector does not know, since they hold only plain values."""
    for holder in holders:
        things = gc.get_referents(holder)
        if issubclass(type(holder), dict):
            things += dict.keys(holder)
        holders += [thing for thing in things if type(thing) in (tuple, dict) and not gc.is_tracked(thing)]
        yield from things


def _keys_of(table: Any) -> Any:
    return dict.keys(table) if issubclass(type(table), dict) else table


def _is_a(kind: type, name: str) -> bool:
    """By name, since the class may be in a module that is hidden by now."""
    return any(base.__name__ == name for base in type.__getattribute__(kind, "__mro__"))


def _with(text: Any, pairs: list[tuple[bytes, bytes]]) -> Any:
    for old, new in pairs:
        text = text.replace(old.decode(), new.decode()) if isinstance(text, str) else text.replace(old, new)
    return text
