"""Finds the words of replies in other texts, however they were escaped, wrapped, cut or picked out."""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scrimmage.text.terminal import plain
from scrimmage.text.volatile import MARK

LONG = 8
"""So many words in a row are not the same by chance."""
PHRASE = 3
"""Fewer words than this must also have the same letter case."""

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words. Each of their characters counts as one."""
_MARK = re.compile(MARK, re.IGNORECASE)
_WORD = re.compile(rf"{MARK}|[{_UNSPACED}]|(?:(?!{MARK})[^\W_{_UNSPACED}])+", re.IGNORECASE)
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|x([0-9a-f]{2})|([nrt])|(?=[\"'/]))|(?<!\\)\\")
_TAG = re.compile(r"</?[A-Za-z_][\w:-]*(?: [^<>\n]*=[^<>\n]*)?/?>")
_BREAK = re.compile(r"""[\n\t"`()\[\]{}|=。，、；：！？]|[,;:.!?]\**\s|\s'|'[\s,:]""")
_LABEL = re.compile(r"""["'*]*(?::(?!\S)|:["'*\[{]|：)""")
_CODE_NAME = re.compile(r"\(| = | ## \]\]")
"""What follows the name of a function, of a variable, or of a field in DSPy."""
_BARE = {"true", "false", "null", "none", "json", "python", "py"}


class Text:
    """A text as words, with what stands between them."""

    def __init__(self, raw: str) -> None:
        text = _TAG.sub("\n", html.unescape(_ESCAPE.sub(_unescaped, plain(raw))))
        self.words: list[str] = _WORD.findall(text)
        self.folded = [word.casefold() for word in self.words]
        self.gaps: list[str] = _WORD.split(f"\n{text}\n")
        """What comes before each word, and last what follows them all."""

    @property
    def is_long(self) -> bool:
        """Then it is bound to share a phrase or two with any other text."""
        return len(self.words) > 40

    def is_label(self, end: int) -> bool:
        """Whether the words before `end` only introduce something, as a key in JSON does."""
        return _LABEL.match(self.gaps[end]) is not None

    def marks(self, start: int = 0, end: int | None = None) -> list[int]:
        return [place for place, word in enumerate(self.words[start:end], start) if _MARK.fullmatch(word)]

    def parts(self) -> list[range]:
        """What a program may pick out of it: each line, field, clause or item, without its label."""
        ends = [place for place in range(1, len(self.words)) if _BREAK.search(self.gaps[place])] + [len(self.words)]
        parts = [range(start, end) for start, end in zip([0, *ends], ends, strict=False) if start < end]
        return [part for part in parts if not self.is_label(part.stop) and not self._is_bare(part)]

    def _is_bare(self, part: range) -> bool:
        """Whether it is too little to tell of anything, as the name of a function or an aside in a long text is."""
        if len(part) >= PHRASE:
            return False
        words = "".join(self.folded[part.start : part.stop])
        after = self.gaps[part.stop]
        if words in _BARE or len(words) == len(part) or _CODE_NAME.match(after):
            return True
        is_line = "\n" in self.gaps[part.start] and "\n" in after
        is_value = self.is_label(part.start) and re.search("[\n\"']", after)
        return self.is_long and (words.isdigit() or not (is_line or is_value))


class Quote(NamedTuple):
    """Words of a text that are also in a reply."""

    reply: str
    span: range
    """Where they are in the text."""
    cores: list[range]
    """The stretches of `span` that each show where it is from: a mark, a whole part, or most of a long run."""


class Replies:
    def __init__(self, replies: Iterable[str]) -> None:
        self.texts = {reply: Text(reply) for reply in replies}
        self._parts = {reply: text.parts() for reply, text in self.texts.items()}
        self._marked = {reply for reply, text in self.texts.items() if text.marks()}
        self._starts: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        """Where a few words first are in each reply that has them."""
        for reply, text in self.texts.items():
            for seed in self._seeds(reply):
                self._starts[tuple(text.folded[seed.start : seed.stop])].setdefault(reply, seed.start)

    def _seeds(self, reply: str) -> list[range]:
        text = self.texts[reply]
        if reply in self._marked:  # The other words of an improvised reply are those of every such reply.
            return [range(place, place + 1) for place in text.marks()]
        size = len(text.words)
        short = [part for part in [range(size), *self._parts[reply]] if 0 < len(part) < PHRASE]
        return short + [range(start, start + PHRASE) for start in range(size - PHRASE + 1)]

    def quoted_in(self, text: Text) -> Iterator[Quote]:
        done: dict[str, int] = {}
        for place in range(len(text.words)):
            for size in range(PHRASE, 0, -1):
                for reply, start in self._starts.get(tuple(text.folded[place : place + size]), {}).items():
                    if place < done.get(reply, 0):
                        continue
                    shift = place - start
                    span = _widest(text.folded, self.texts[reply].folded, place, shift)
                    if cores := self._cores(text, reply, span, shift):
                        done[reply] = span.stop
                        yield Quote(reply, span, cores)

    def _cores(self, text: Text, reply: str, span: range, shift: int) -> list[range]:
        if reply in self._marked:
            return [range(place, place + 1) for place in text.marks(span.start, span.stop)]
        said = self.texts[reply]
        cores = []
        if len(span) == len(said.words):
            cores.append(span)
        elif len(span) >= LONG:
            cores.append(span[2:-2])  # The words at its ends may well agree by chance.
        parts = self._parts[reply]
        for part in parts[bisect_left(parts, span.start - shift + 1, key=lambda part: part.stop) :]:
            there = range(max(part.start + shift, span.start), min(part.stop + shift, span.stop))
            if not there:
                break
            is_cut = there.start == part.start + shift and _ends_line(text, there.stop)
            if len(there) == len(part) or (len(there) >= PHRASE and (is_cut or len(there) > len(part) * 2 / 3)):
                cores.append(there)
        return [core for core in cores if len(core) >= PHRASE or _is_same_use(text, said, core, shift)]


def _is_same_use(text: Text, reply: Text, core: range, shift: int) -> bool:
    """Whether a word or two have the same letter case in both, and are not a mere label in the text."""
    if text.is_label(core.stop) and not reply.is_label(core.stop - shift):
        return False
    return text.words[core.start : core.stop] == reply.words[core.start - shift : core.stop - shift]


def _widest(text: list[str], reply: list[str], place: int, shift: int) -> range:
    start = end = place
    while start > max(0, shift) and text[start - 1] == reply[start - 1 - shift]:
        start -= 1
    while end < min(len(text), len(reply) + shift) and text[end] == reply[end - shift]:
        end += 1
    return range(start, end)


def _ends_line(text: Text, end: int) -> bool:
    """The piece of a word may follow."""
    return any(re.search(r'[\n"…]|\.\.\.', gap) for gap in text.gaps[end : end + 2])


def _unescaped(escape: re.Match[str]) -> str:
    if code := escape[1] or escape[2]:
        return chr(int(code, 16))
    if escape[3]:
        return "\n"
    return "" if escape.string[escape.end() : escape.end() + 1] in "\"'/" else " "
