"""The words by which a reply is known when it turns up again: its own marks, or else pieces of its text."""

import math
import re
from collections import Counter, defaultdict

from scrimmage.text.volatile import MARK

_MARK = re.compile(MARK, re.IGNORECASE)
_PIECE = re.compile(r"""[^\W_][\w ,.-]{3,}+(?!["']?:)""")
"""Text that JSON and `repr` leave as it is, and that is no key or label."""
_COMMON = {"true", "false", "null", "none", "json"}
_MOST_PIECES = 8
_PIECE_LENGTH = 40


class Signs:
    """Is told all that was asked and said, in order. Then it finds what was said in any text."""

    def __init__(self) -> None:
        self._asked: set[str] = set()
        self._known_marks: set[str] = set()
        self._own: dict[str, list[str]] = {}
        """The signs of each thing that was said."""
        self._users: dict[str, int] = defaultdict(int)
        self._pieces: set[str] = set()
        self._counts: dict[str, Counter[str]] = {}

    def asked(self, text: str) -> None:
        if text not in self._asked:
            self._asked.add(text)
            self._known_marks.update(_marks(text))

    def said(self, text: str) -> None:
        if text in self._own:
            return
        signs = sorted(set(_marks(text)) - self._known_marks)
        self._known_marks.update(signs)
        if not signs:
            signs = [piece for piece in _pieces(text) if not any(piece in asked for asked in self._asked)]
            self._pieces.update(signs)
        self._own[text] = signs
        for sign in signs:
            self._users[sign] += 1

    def found_in(self, text: str) -> list[str]:
        """What was said and is in this text itself, and not only by way of a later reply that repeats its marks."""
        left = self._count(text).copy()
        found = []
        for said in reversed(self._own) if left else ():
            signs = [sign for sign in self._own[said] if self._users[sign] == 1] or self._own[said]
            seen = sum(max(left[sign], 0) for sign in signs)
            if not seen:
                continue
            found.append(said)
            whole = self._count(said)
            share = seen / sum(whole[sign] for sign in signs)
            for sign in whole.keys() - self._own[said]:
                left[sign] -= math.ceil(whole[sign] * share)
        return found

    def _count(self, text: str) -> Counter[str]:
        if text not in self._counts:
            pieces = {piece: text.count(piece) for piece in self._pieces if piece in text}
            self._counts[text] = Counter(_marks(text)) + Counter(pieces)
        return self._counts[text]


def _marks(text: str) -> list[str]:
    return [mark.lower() for mark in _MARK.findall(text)]


def _pieces(text: str) -> list[str]:
    pieces = {piece[:_PIECE_LENGTH].rstrip(" ,") for piece in _PIECE.findall(text.replace("\\n", "\n"))}
    return sorted((piece for piece in pieces if piece.lower() not in _COMMON), key=_longest_first)[:_MOST_PIECES]


def _longest_first(piece: str) -> tuple[int, str]:
    return -len(piece), piece
