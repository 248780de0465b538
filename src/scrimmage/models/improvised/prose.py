"""The sentences that the model invents, and the marks in them."""

import re
from collections.abc import Iterator
from hashlib import blake2b
from typing import Literal, NamedTuple

from scrimmage.text.volatile import MARK

Manner = Literal["plain", "odd", "long"]

_MARK = re.compile(rf"(?<![A-Za-z0-9+]){MARK}(?![A-Za-z0-9+])")
INVENTED = re.compile(rf"{MARK}: The \w+ \w+ is near the \w+ \w+\.(?: \({MARK}(?: {MARK})*\))?")
"""A whole text in the plain manner."""
_ADJECTIVES = re.findall(
    r"\w+",
    "amber broad calm cedar coral dusty early faint gentle golden green hazel ivory level lilac little mellow misty "
    "narrow olive pale quiet round rustic sandy silver smooth sunny tall velvet warm wide",
)
_NOUNS = re.findall(
    r"\w+",
    "barn beach bridge brook canal cliff cloud cottage dune forest fountain garden grove harbour hedge hill island "
    "lagoon lake lantern meadow mill orchard pond prairie reef ridge river shore tower valley willow",
)
_ODD = 'It\'s "fine" {so far}, 100% [sic].\nCafé, 東京, ✓'
_LONG_SENTENCES = 120


def marks_of(text: str) -> set[str]:
    """Only whole words, since encoded data holds many that look like one."""
    return set(_MARK.findall(text))


def words_for(name: str) -> list[str]:
    """An adjective, a noun, and another of each."""
    digest = blake2b(name.encode(errors="replace"), digest_size=4).digest()
    return [words[byte % len(words)] for byte, words in zip(digest, [_ADJECTIVES, _NOUNS] * 2, strict=True)]


class Voice(NamedTuple):
    """Writes the texts of one answer or of one call."""

    mark: str
    heard: tuple[str, ...]
    """The marks in its input."""
    topic: str
    """What its words follow from."""
    brevity: int = 0
    """How many of its longer wordings are passed over, where the request leaves little room."""
    manner: Manner = "plain"

    def word(self, place: object = "") -> str:
        return "-".join(words_for(f"{self.topic} {place}")[:2])

    def text(self, place: object = "") -> str:
        return next(self.texts(place))

    def texts(self, place: object = "") -> Iterator[str]:
        """One text in ever shorter wordings."""
        sentence = self._sentence(place)
        if self.manner == "odd":
            sentence += f" {_ODD}"
        elif self.manner == "long":
            sentence = " ".join(self._sentence((place, number)) for number in range(_LONG_SENTENCES))
        heard = f" ({' '.join(self.heard)})" if self.heard else ""
        wordings = [f"{self.mark}: {sentence}{heard}", f"{self.mark}{heard}", self.mark, "ok"]
        return iter(wordings[self.brevity :])

    def _sentence(self, place: object) -> str:
        return "The {} {} is near the {} {}.".format(*words_for(f"{self.topic} {place}"))
