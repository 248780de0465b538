"""Text that is safe to show on a terminal."""

import re

# These are compiled on first use, since that takes a millisecond and most text needs neither.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_ESCAPES = r"""(?x)
    (?: \x1b\[ | \x9b ) [0-?]* [ -/]* [@-~]            # colours, and moves of the cursor
    | \x1b [\]PX^_] [^\x07\x1b\n]* (?: \x07 | \x1b\\ )  # links and window titles
    | \x1b [ -/]* [0-~]                                # the short ones, as in `tput sgr0`
"""
_ERASED = r"(?m)^.*(?:(?:\r|\x1b\[1?G)\x1b\[[02]?K|\x1b\[2K(?:\r(?!$)|\x1b\[1?G))"
"""A line up to where it is wiped and begun again, as a spinner's is."""


def plain(text: str) -> str:
    """The text without a terminal's escape sequences, such as colours and links, and without what they wipe."""
    if "\x1b" not in text and "\x9b" not in text:
        return text
    return re.sub(_ESCAPES, "", re.sub(_ERASED, "", text))


def is_blank(text: str) -> bool:
    """Whether a terminal would show nothing of it."""
    return not plain(text).strip()


def uncoloured(text: str) -> str:
    """The text without its colours and styles. Other escape sequences stay."""
    return re.sub(r"\x1b\[[0-9;:]*m", "", text)


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot drive a terminal. Newlines and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_CONTROLS, lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int | None = None) -> str:
    """The text on a single line of at most `width` characters."""
    if width is None:
        return printable(" ".join(text.split()))
    line = one_line(text[: width * 8 + 100])  # The text may be huge, and only its start is shown.
    return line if len(line) <= width else line[: max(width - 1, 0)] + "…"
