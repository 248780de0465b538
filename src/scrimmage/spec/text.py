"""Text as people save it, and text that is safe to show."""

import codecs
import re

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ESCAPES = re.compile(
    r"""
    (?: \x1b\[ | \x9b ) [0-?]* [ -/]* [@-~]            # colours, and moves of the cursor
    | \x1b [\]PX^_] [^\x07\x1b\n]* (?: \x07 | \x1b\\ )  # links and window titles
    | \x1b [ -/]* [0-~]                                # the short ones, as in `tput sgr0`
    """,
    re.VERBOSE,
)


def encoding_of(start: bytes) -> str:
    """The encoding that a file's first bytes suggest: by its mark, or by the zero bytes of unmarked UTF-16."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 2 and (start[0] == 0) != (start[1] == 0):
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def decode_text(raw: bytes) -> str:
    """A saved file's text with plain line ends. Raises UnicodeDecodeError for bytes that are not Unicode."""
    return raw.decode(encoding_of(raw)).replace("\r\n", "\n").replace("\r", "\n")


def plain(text: str) -> str:
    """The text without a terminal's escape sequences, such as colours and links."""
    return _ESCAPES.sub("", text)


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot drive a terminal. Newlines and tabs stay."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
