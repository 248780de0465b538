"""What a CLI has said of one turn. These programs can fail and still exit 0, so they are judged by what they print."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from scrimmage.text.json_text import parse_line
from scrimmage.text.terminal import plain


class Note(NamedTuple):
    """What a line of a CLI's output means."""

    kind: Literal["session", "said", "called", "returned", "used", "warning", "failed", "finished"]
    text: str = ""
    args: Any = None
    id: str = ""
    """It joins a call and what that returned."""
    result: Any = None
    is_error: bool = False
    input_tokens: int = 0
    """Those read from the cache and those written to it included."""
    output_tokens: int = 0
    status: int | None = None
    """The HTTP status, where the model refused."""


def tokens(counts: dict[str, Any], *keys: str) -> int:
    return sum(counts.get(key) or 0 for key in keys)


def failed(message: object, status_pattern: str) -> Note:
    """For a program that gives the status only inside its message."""
    status = re.search(status_pattern, str(message))
    return Note("failed", str(message), status=int(status[1]) if status else None)


class Turn:
    def __init__(
        self, program: str, read: Callable[[dict[str, Any]], Iterator[Note]], cause_in: Callable[[str], str | None]
    ) -> None:
        self._program = program
        self._read = read
        self._cause_in = cause_in
        self._error = ""
        self._cause: str | None = None
        self._finished = False
        self.session = ""
        self.said = ""
        """Its text since its last tool call."""
        self.calls: list[Note] = []
        self.results: dict[str, Note] = {}
        """By the call's id."""
        self.input_tokens = 0
        self.output_tokens = 0
        self.status: int | None = None
        self.warnings: list[str] = []
        self.worked = False

    def hear_stderr(self, line: str) -> None:
        self._cause = self._cause or self._cause_in(line)

    def hear_stdout(self, line: str) -> None:
        for note in self._read(parse_line(line) or {}):
            match note.kind:
                case "session":
                    self.session = note.text
                case "said":
                    self.said += note.text
                    self.worked = True
                case "called":
                    self.calls.append(note)
                    self.said = ""
                    self.worked = True
                case "returned":
                    self.results[note.id] = note
                case "used":
                    self.input_tokens += note.input_tokens
                    self.output_tokens += note.output_tokens
                case "warning":
                    self.warnings.append(note.text)
                case "failed":
                    self._error = self._error or note.text or "it reported an error"
                    self.status = self.status or note.status
                case "finished":
                    self._finished = True

    def failure(self, exit_code: int | None, stderr_tail: str) -> str | None:
        """Why the turn does not count, now that the program has ended."""
        if self._finished and not self._error and exit_code == 0:
            return None
        cause = self._cause or self._error or plain(stderr_tail).strip() or "it did not finish its turn"
        return f"{self._program} exited with code {exit_code}: {cause}"
