"""The words by which a reply is known when it turns up again: its own marks, or else pieces of its text."""

import math
import re
from collections import Counter, defaultdict

from scrimmage.history.marks import every_mark

_PIECE = re.compile(r"""(?<!\\)[^\W_][\w ,.-]*+(?!["']?:)""")
"""Text that JSON and `repr` leave as it is, and that is no key or label."""
_COMMON = {"true", "false", "null", "none", "json"}
_MOST_PIECES = 8
_SHORTEST = 4
_PIECE_LENGTH = 40
_LINE_LENGTH = 400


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
            self._known_marks.update(every_mark(text))

    def said(self, text: str) -> None:
        if text in self._own:
            return
        signs = sorted(set(every_mark(text)) - self._known_marks)
        self._known_marks.update(signs)
        if not signs:
            # A reply that only puts together what it was told is known by its whole lines.
            signs = self._new(_PIECE.findall(text), _PIECE_LENGTH) or self._new(text.splitlines(), _LINE_LENGTH)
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

    def _new(self, parts: list[str], length: int) -> list[str]:
        """The longest of them that no request has had so far."""
        starts = sorted({part[:length].strip(" ,") for part in parts}, key=lambda start: (-len(start), start))
        telling = [start for start in starts[:_MOST_PIECES] if len(start) >= _SHORTEST and start.lower() not in _COMMON]
        return [start for start in telling if not any(start in asked for asked in self._asked)]

    def _count(self, text: str) -> Counter[str]:
        if text not in self._counts:
            pieces = {piece: text.count(piece) for piece in self._pieces if piece in text}
            self._counts[text] = Counter(every_mark(text)) + Counter(pieces)
        return self._counts[text]
