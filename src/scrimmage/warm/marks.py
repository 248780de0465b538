"""The texts by which one run's variables and paths differ from another's. `inside.marks` says what they are for."""

import os
import re
from collections.abc import Mapping
from typing import Self, TypeVar

import msgspec

from scrimmage.sandbox.scratch import Scratch

T = TypeVar("T")

_HOST = "127.0.0.1:"
_FIRST_PORT = 61_100
"""Above those that the system gives out, and below the numbers in Unicode's tables."""


class Marks(msgspec.Struct, frozen=True):
    folder: str
    """The name of the run's own."""
    ports: list[int]
    secrets: list[str]

    @classmethod
    def of(cls, scratch: Scratch, urls: list[str]) -> Self:
        text = " ".join(urls)
        ports = re.findall(rf"{re.escape(_HOST)}(\d+)", text)
        return cls(scratch.root.name, list(map(int, ports)), re.findall(r"[0-9a-f]{24}", text))

    @property
    def texts(self) -> list[str]:
        return [self.folder, *(f"{_HOST}{port}" for port in self.ports), *self.secrets]

    def stand_ins(self, scratch: Scratch) -> "Marks":
        """Nothing answers at these, so a client that has kept one unseen fails, and does not reach another run."""
        ports = [_FIRST_PORT + 7 * number for number, _ in enumerate(self.ports)]
        return Marks(scratch.root.name, ports, [os.urandom(len(secret) // 2).hex() for secret in self.secrets])

    def translate(self, value: T, into: "Marks") -> T:
        """A copy with the other marks in all its texts."""
        others: Mapping[str, str] = dict(zip(self.texts, into.texts, strict=True))
        marks = re.compile("|".join(map(re.escape, others)))
        text = marks.sub(lambda found: others[found[0]], msgspec.json.encode(value).decode())
        return msgspec.json.decode(text, type=type(value))
