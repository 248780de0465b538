"""The keys that a step can press."""

from string import ascii_lowercase
from typing import Annotated

from scrimmage.spec import Context, Invalid, Parse

INTERRUPT = "ctrl-c"
END_OF_INPUT = "ctrl-d"

_NAMED = {
    "enter": "\r",
    "escape": "\x1b",
    "tab": "\t",
    "space": " ",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
}
_CONTROLS = {f"ctrl-{letter}": chr(code) for code, letter in enumerate(ascii_lowercase, 1)}


def bytes_of(key: str) -> bytes:
    """What a terminal sends for it."""
    return (_NAMED | _CONTROLS).get(key, key).encode(errors="replace")


def _key(text: str, context: Context) -> str:
    if len(text) == 1:
        return text
    name = text.lower().replace("+", "-")
    if name not in _NAMED | _CONTROLS:
        fix = f"write ctrl-c, ctrl-d, one character, or one of {', '.join(_NAMED)}; for a line, use type"
        raise Invalid(f'no key is called "{text}"', fix)
    return name


Key = Annotated[str, Parse(_key, {"type": ["string", "integer"]})]
