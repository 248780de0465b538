"""Whether a reply's words could be in a text by chance, and not because the team put the reply there."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache

from scrimmage.history.flow.quotes import LONG, PHRASE, Quote, Text

_OPENS = re.compile(r"""[\n\t"'`(\[{|=:：>│*]|\s-\s""")
_CLOSES = re.compile(r"""[\n\t"'`)\]}|.,;!?。…<│*]""")
_HEADING = re.compile(r"\n(?:#+|={2,}|-{2,}) *$")
_DETERMINERS = {"the", "a", "an", "this", "these", "those", "your", "my", "our", "their", "its", "following"}


class Prompts:
    """Texts that were sent to a model, each with the `seq` of the first request that had it, in that order."""

    def __init__(self, texts: Iterable[tuple[Text, int]]) -> None:
        self._seqs: list[int] = []
        lines = []
        for text, seq in texts:
            lines.append(f" {' '.join(text.words)} \n")
            self._seqs.append(seq)
        self._exact = _Lines(lines)
        self._folded = _Lines([line.casefold() for line in lines])
        self.first_with = cache(self._first_with)

    def _first_with(self, words: tuple[str, ...]) -> float:
        """The `seq` of the first request that had these words; infinite if none had."""
        phrase = f" {' '.join(words)} "
        line = self._exact.find(phrase) if len(words) < PHRASE else self._folded.find(phrase.casefold())
        return math.inf if line is None else self._seqs[line]


class _Lines:
    def __init__(self, lines: list[str]) -> None:
        self._all = "".join(lines)
        self._starts = [0]
        for line in lines:
            self._starts.append(self._starts[-1] + len(line))

    def find(self, phrase: str) -> int | None:
        place = self._all.find(phrase)
        return None if place < 0 else bisect_right(self._starts, place) - 1


def looks_inserted(text: Text, quote: Quote, core: range, wary: bool) -> bool:
    """Whether the words stand where a program puts a value, and are not part of a sentence of its own.

    One run cannot show that for certain. If `wary`, they must stand apart on both sides.
    """
    if len(quote.span) >= LONG or text.marks(core.start, core.stop):
        return True
    before = text.gaps[core.start]
    opens = _OPENS.search(before) is not None
    closes = _CLOSES.search(text.gaps[core.stop]) is not None
    if len(core) >= PHRASE:
        return not wary or (opens and (closes or _CLOSES.search(text.gaps[core.stop + 1]) is not None))
    if _HEADING.search(before) or (before.isspace() and not opens and text.folded[core.start - 1] in _DETERMINERS):
        return False
    if wary:
        return opens and closes
    phrase = "".join(text.words[core.start : core.stop])
    is_ordinary = phrase.isalpha() and not phrase.isupper()
    return closes or (opens and len(core) > 1) or not is_ordinary
