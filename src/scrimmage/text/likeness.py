"""Whether one name is likely a slip for another."""

import re
from collections.abc import Iterable, Iterator

from scrimmage.text.words import listing

_ENDINGS = ("s", "d", "es", "ed", "ing")
_SHORT = 6
"""Words below this length often differ by their first letter alone, as done and none do."""


def resembles(name: str, other: str) -> bool:
    """Whether one is a slip of the other, or is the other with a prefix up to a dot."""
    if ("." in name) != ("." in other) and spelling(name.rpartition(".")[2]) == spelling(other.rpartition(".")[2]):
        return bool(spelling(name) and spelling(other))
    return is_slip_of(name, other)


def is_slip_of(name: str, other: str) -> bool:
    """Whether they differ only by letter case, punctuation, an ending, or one slip of the finger."""
    short, long = sorted((spelling(name), spelling(other)), key=len)
    if short and (short == long or long.removeprefix(short) in _ENDINGS):
        return True
    return _is_slip(short, long)


def lookalike(name: str, others: Iterable[str]) -> str | None:
    return next((other for other in others if other != name and resembles(name, other)), None)


def lookalike_in(text: str, phrase: str) -> str | None:
    """The words of the text that are the phrase, but for letter case or one slip."""
    wanted = re.findall(r"\w+", phrase)
    words = re.findall(r"\w+", text) if wanted else []
    sought = " ".join(wanted).casefold()
    for found in dict.fromkeys(" ".join(words[at : at + len(wanted)]) for at in range(len(words))):
        short, long = sorted((sought, found.casefold()), key=len)
        if found.split() != wanted and (short == long or (_is_slip(short, long) and not long.startswith(short))):
            return found
    return None


def near_phrases(text: str, phrases: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each phrase that the text lacks and nearly has, with the words that it has instead."""
    for phrase in phrases:
        if phrase in text:
            continue
        if found := lookalike_in(text, phrase):
            yield phrase, found


def instead(name: str, seen: Iterable[str], lead: str = "the run has") -> str:
    """The end of a sentence about a name that met nothing: what was likely meant, or else what there was."""
    others = list(dict.fromkeys(seen))
    if meant := lookalike(name, others):
        return f"; did you mean {meant}?"
    return f"; {lead} {listing(others)}" if others else ""


def closest(wanted: str, texts: Iterable[str]) -> str | None:
    """The text that has the most of these words, and of those the shortest."""
    words = set(re.findall(r"\w+", wanted.casefold()))

    def rank(text: str) -> tuple[int, int]:
        return len(words.intersection(re.findall(r"\w+", text.casefold()))), -len(text)

    return max((text for text in dict.fromkeys(texts) if text.strip()), key=rank, default=None)


def spelling(name: str) -> str:
    """The name without letter case and punctuation. What parts two numbers stays, since 1.12 is not 11.2."""
    folded = name.casefold()
    return folded if folded.isalnum() else re.sub(r"(?<!\d)[\W_]|[\W_](?!\d)", "", folded)


def _is_slip(short: str, long: str) -> bool:
    """Whether they are one, once each has lost a letter at most. builder-1 is no slip for builder-2."""
    if not 3 < len(long) <= min(len(short) + 1, 200):
        return False
    if len(long) < _SHORT and short[0] != long[0]:
        return short == long[1] + long[0] + long[2:]
    return not _shortened(short).isdisjoint(_shortened(long))


def _shortened(word: str) -> set[str]:
    return {word} | {word[:place] + word[place + 1 :] for place, mark in enumerate(word) if not mark.isdigit()}
