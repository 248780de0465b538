"""What reading the protocols has in common."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count as counter
from typing import Any, Generic, TypeVar

from msgspec import DecodeError, Raw
from msgspec.json import decode

from scrimmage.wire.model import Message, Piece, Tool

T = TypeVar("T")

ABSENT = Raw(b"null")
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, DecodeError)
"""What a reader raises for a body of the wrong shape."""

MAX_DEPTH = 100

_MEMO_BYTES = 4 * 2**20
_ENTRY_BYTES = 1000
_LARGE_BYTES = 2048
_FRAMEWORK_NOTES = (
    "<system-reminder>",
    "<environment_context>",
    "<session_context>",
    "<user_instructions>",
    "<subagent_notification>",
    "# AGENTS.md instructions",
)


def parse(raw: bytes) -> Any:
    """JSON that is shallow enough to be compared and written again from any depth of Python's stack."""
    value = decode(raw)
    if raw.count(b"[") + raw.count(b"{") < MAX_DEPTH:
        return value
    level = [value]
    for _ in range(MAX_DEPTH):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return value
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    raise ValueError(f"its JSON is nested {MAX_DEPTH} deep")


class Memo(Generic[T]):
    """Reads each piece of JSON once. Every request repeats its tools and its whole conversation.

    The same bytes give the same object, which lets the history recognise them without hashing them again.
    """

    def __init__(self, read: Callable[[Any], T]) -> None:
        self._read = read
        self._known: dict[bytes, T] = {}
        self._large: dict[int, tuple[Raw, T]] = {}
        """The latest of each length. Comparing bytes is many times quicker than hashing them."""
        self._size = 0

    def __call__(self, piece: Raw) -> T:
        length = len(piece)
        if length in self._large:
            latest, known = self._large[length]
            if latest == piece:
                return known
        key = bytes(piece)
        value = self._known.get(key)
        if value is None:
            if self._size > _MEMO_BYTES:
                self._known = {}
                self._large = {}
                self._size = 0
            value = self._known[key] = self._read(parse(key))
            self._size += length + _ENTRY_BYTES
        if length > _LARGE_BYTES:
            self._large[length] = Raw(key), value
        return value


_serials = counter(1)


def piece(json: Any, messages: list[Message] = [], tools: list[Tool] = [], cache_marks: int = 0) -> Piece:  # noqa: B006
    calls: tuple[str, ...] = ()
    results: tuple[str, ...] = ()
    role = ""
    for message in messages:
        role = message.role
        if message.calls:
            calls += tuple([call.id for call in message.calls])
        elif role == "tool":
            results += (message.call_id or "",)
    return Piece(
        next(_serials), json, messages, tools, role, calls, results, not results and _is_plain(json), cache_marks
    )


def _is_plain(json: Any) -> bool:
    if type(json) is not dict or len(json) != 2:
        return False
    content = json.get("content")
    return type(content) is str and bool(content.strip())


def string(value: Any) -> str:
    """A field that must be text, if it is there."""
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError(f"expected text, found {type(value).__name__}")


def count(value: Any) -> int:
    return value if type(value) is int and 0 <= value < 2**53 else 0


def as_list(value: Any) -> list[Any]:
    """Where a protocol wants a list, clients may send its only item."""
    return value if isinstance(value, list) else [value]


def texts(content: Any) -> list[str]:
    """The texts of a string or of a list of parts. Images and other parts have none."""
    if content is None:
        return []
    if isinstance(content, str):
        return [content] if content else []
    found = []
    for part in as_list(content):
        text = part if isinstance(part, str) else string(part.get("text") or part.get("refusal"))
        if text:
            found.append(text)
    return found


def text_of(content: Any) -> str:
    return "\n".join(texts(content))


def from_user(parts: list[str]) -> list[Message]:
    """A user's turn, with what coding agents add to it set apart."""
    added = []
    own = []
    for part in parts:
        if part.lstrip().startswith(_FRAMEWORK_NOTES):
            added.append(Message("system", part))
        else:
            own.append(part)
    if added and not own:
        return added
    return [*added, Message("user", "\n".join(own))]


def results_then_user(results: list[Message], parts: list[str]) -> list[Message]:
    """A user's turn that may carry tool results. With results and no text, the user has said nothing."""
    if results and not parts:
        return results
    return results + from_user(parts)


def arguments(value: Any) -> Any:
    """A call's arguments, which most protocols send as JSON inside a string."""
    if value is None:
        return {}
    if not isinstance(value, str):
        return value
    if not value.strip():
        return {}
    try:
        return parse(value.encode())
    except MALFORMED:
        return value


def split_system(system: str, turns: Iterable[Piece]) -> tuple[str, list[Message]]:
    """The system prompt, with the system messages that open the conversation, and the other messages."""
    messages = [message for turn in turns for message in turn.messages]
    start = 0
    for message in messages:
        if message.role != "system" or message.text.lstrip().startswith(_FRAMEWORK_NOTES):
            break
        system = f"{system}\n{message.text}" if system else message.text
        start += 1
    return system, messages[start:]


def stream_data(body: bytes) -> Iterator[Any]:
    """The JSON of each server-sent event."""
    for event in body.replace(b"\r\n", b"\n").split(b"\n\n"):
        data = b"\n".join(line[5:] for line in event.split(b"\n") if line.startswith(b"data:")).strip()
        if data and data != b"[DONE]":
            yield parse(data)
        elif event.startswith(b"{"):  # Gemini's error in mid-stream has no `data:`.
            yield parse(event)
