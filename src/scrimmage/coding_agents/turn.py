"""What a CLI has said of one turn. These programs can fail and still exit 0, so they are judged by what they print."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from scrimmage.text.json_text import parse_line
from scrimmage.text.terminal import plain
from scrimmage.usage import Usage


class Note(NamedTuple):
    """What a line of a CLI's output means."""

    kind: Literal[
        "session",
        "said",
        "called",
        "returned",
        "used",
        "used so far",
        "warning",
        "failed",
        "finished",
        "cause",
        "refused",
    ]
    """`used so far` counts the session's earlier turns too. A `cause` says why it fails better than its error does."""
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
    """The HTTP status with which the model `refused`."""


def tokens(counts: dict[str, Any], *keys: str) -> int:
    return sum(counts.get(key) or 0 for key in keys)


class Turn:
    def __init__(
        self,
        program: str,
        read: Callable[[dict[str, Any]], Iterator[Note]],
        read_stderr: Callable[[str], Iterator[Note]],
    ) -> None:
        self._program = program
        self._read = read
        self._read_stderr = read_stderr
        self._error = ""
        self._cause = ""
        self._finished = False
        self.session = ""
        self.said = ""
        """Its text since its last tool call."""
        self.calls: list[Note] = []
        self.results: dict[str, Note] = {}
        """By the call's id."""
        self.used = Usage()
        self.used_so_far = Usage()
        self.status: int | None = None
        """That of the model's latest refusal."""
        self.warnings: list[str] = []
        self.worked = False

    def hear_stdout(self, line: str) -> None:
        for note in self._read(parse_line(line) or {}):
            self._take(note)

    def hear_stderr(self, line: str) -> None:
        for note in self._read_stderr(line):
            self._take(note)

    def failure(self, exit_code: int | None, stderr_tail: str) -> str | None:
        """Why the turn does not count, now that the program has ended."""
        if self._finished and not self._error and exit_code == 0:
            return None
        cause = self._cause or self._error or plain(stderr_tail).strip() or "it did not finish its turn"
        return f"{self._program} exited with code {exit_code}: {cause}"

    def _take(self, note: Note) -> None:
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
                self.used = Usage(
                    self.used.input_tokens + note.input_tokens, self.used.output_tokens + note.output_tokens
                )
            case "used so far":
                self.used_so_far = Usage(note.input_tokens, note.output_tokens)
            case "warning":
                self.warnings.append(note.text)
            case "failed":
                self._error = self._error or note.text or "it reported an error"
            case "cause":
                self._cause = self._cause or note.text
            case "refused":
                self.status = note.status
            case "finished":
                self._finished = True
