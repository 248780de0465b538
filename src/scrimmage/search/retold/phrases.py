"""Short pieces of a text that will be there in the next run too, and that tell it from other texts."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import islice

from scrimmage.history.marks import marks_in
from scrimmage.text import volatile

_CHANGING = volatile.any_of(
    volatile.UUID,
    volatile.ISO_DATE,
    volatile.SLASHED_DATE,
    volatile.SPELT_DATE,
    r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b",
    r"\b(?:January|February|March|April|May|June|July|August|September|October|November|December)\b[ \d,]*",
    r"\d\d?:\d\d[\d:.]*(?: ?[AP]M)?",
    r"\b20\d\d\b",
    volatile.NUMBER_GROUPS,
    r"\bcall_?\w*\d\w*",
    volatile.hex_id(6),
    volatile.MEMORY_ADDRESS,
    r"\bv?\d+(?:\.\w+){2,}[\w+-]*|\bv\d+(?:\.\d+)?\b|(?<=[Vv]ersion )\d[\w.]*",
    volatile.LONG_NUMBER,
    volatile.DECIMAL,
    volatile.RUN_FOLDER,
    r"(?<![\w.:/<])/[^\s\"']+",  # A path, but no URL, which may be all that sets a request apart.
    volatile.REDACTION,
)
_BREAK = re.compile(r"(?<=[.!?])\s+|[\n\0]|\\n")
_WORD = re.compile(r"[^\W_]+")
_LONGEST = 60
_MOST_TRIED = 300


def steady(text: str) -> str:
    return _CHANGING.sub("\0", text)


def common(texts: Collection[str]) -> Iterator[str]:
    """Phrases that all the texts have, the most readable first."""
    texts = list(dict.fromkeys(texts))
    return (phrase for phrase in _phrases(texts[0]) if all(phrase in text for text in texts[1:]))


def telling(texts: Collection[str], others: Collection[str], about: str = "") -> str | None:
    """The phrase that all `texts` have and the fewest `others` do. If it can, it holds the words of `about`."""
    words = set(_WORD.findall(about))
    others = set(others)
    seen = [_phrases(other) for other in others]
    # Looking a phrase up is quick, and searching for it is not, so only the likeliest are searched for.
    candidates = sorted(common(texts), key=lambda phrase: -len(words.intersection(_WORD.findall(phrase.lower()))))
    likeliest = sorted(candidates, key=lambda phrase: sum(phrase in phrases for phrases in seen))
    best = None
    fewest = len(others) + 1
    for phrase in islice(likeliest, _MOST_TRIED):
        count = sum(phrase in other for other in others)
        if count < fewest:
            best = phrase
            fewest = count
        if not count:
            break
    return best


@lru_cache(maxsize=512)
def _phrases(text: str) -> dict[str, None]:
    """Sentences, and then words. Those with a mark come late, since a reply that is edited takes its mark along."""
    # What is left of a sentence with a date, a version or a setting is a last resort.
    sentences = sorted(_BREAK.split(text), key=lambda sentence: bool(_CHANGING.search(sentence) or "=" in sentence))
    pieces = [piece for sentence in sentences for part in steady(sentence).split("\0") for piece in _pieces(part)]
    words = [word for piece in pieces for word in re.findall(r"\w[\w-]*", piece)]
    pairs = [found[1] for piece in pieces for found in re.finditer(r"(?=\b(\w+\W{1,3}\w+))", piece)]
    ranked = sorted([*pieces, *words, *pairs], key=lambda phrase: (len(phrase) < 4, bool(marks_in(phrase))))
    return dict.fromkeys(phrase for phrase in ranked if re.search(r"\w", phrase) and phrase.isprintable())


def _pieces(sentence: str) -> Iterator[str]:
    for found in re.finditer(rf"\S.{{0,{_LONGEST - 1}}}(?=\s|$)|\S{{{_LONGEST}}}", sentence):
        yield found[0].strip(" \t\r.,:;#*-")
