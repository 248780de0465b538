"""Text as people save it: UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""

from json import detect_encoding


def decode_text(raw: bytes, errors: str = "strict") -> str:
    """A saved file's text with plain line ends. When strict, raises UnicodeDecodeError for bytes that are not text."""
    text = raw.decode(detect_encoding(raw), errors)
    return text.replace("\r\n", "\n").replace("\r", "\n")
