"""Follows a text file while someone else writes it."""

import codecs
import os
import stat
from collections.abc import Iterator
from json import detect_encoding

MAX_LINE_CHARACTERS = 16 * 2**20
_CHUNK_BYTES = 2**20
_FINGERPRINT_BYTES = 256


class Tail:
    """Holds the file open, so that lines written just before it is renamed or deleted are still read."""

    def __init__(self, path: str) -> None:
        """Raises OSError unless the path is a regular file."""
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        if not stat.S_ISREG(os.fstat(self._descriptor).st_mode):
            self.close()
            raise OSError(0, "not a regular file", path)
        self._rewind()

    def _rewind(self) -> None:
        self._offset = 0
        self._seen = b""
        self._after_return = False
        self._decoder: codecs.IncrementalDecoder | None = None
        self.unfinished = ""
        """The start of a line whose end has not been written."""
        self.number = 0

    def lines(self, final: bool = False) -> Iterator[tuple[int, str | None]]:
        """The new lines with their numbers. None stands for one that is too long."""
        size = os.fstat(self._descriptor).st_size  # Stop there, so that a busy writer cannot keep us here.
        if os.pread(self._descriptor, len(self._seen), self._offset - len(self._seen)) != self._seen:
            self._rewind()  # It was emptied or written anew.
        while self._offset < size and (size >= 4 or final):  # Fewer bytes cannot tell the encoding.
            chunk = os.pread(self._descriptor, min(_CHUNK_BYTES, size - self._offset), self._offset)
            if not chunk:
                break
            self._decoder = self._decoder or codecs.getincrementaldecoder(_encoding_of(chunk))("replace")
            self._offset += len(chunk)
            self._seen = (self._seen + chunk)[-_FINGERPRINT_BYTES:]
            text = self._decoder.decode(chunk)
            ends_in_return = text.endswith("\r")
            if self._after_return:
                text = text.removeprefix("\n")
            self._after_return = ends_in_return
            *ends, rest = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
            for end in ends:
                yield self._finish(end)
            if len(self.unfinished) <= MAX_LINE_CHARACTERS:
                self.unfinished += rest
        if final and self.unfinished:
            yield self._finish("")

    def close(self) -> None:
        os.close(self._descriptor)

    def _finish(self, end: str) -> tuple[int, str | None]:
        line = self.unfinished + end
        self.unfinished = ""
        self.number += 1
        # Some programs write a byte order mark each time they append.
        return self.number, line.lstrip("\ufeff") if len(line) <= MAX_LINE_CHARACTERS else None


def _encoding_of(start: bytes) -> str:
    """A file that was emptied under its writer begins with a hole, and those zeros say nothing of its text."""
    return "utf-8" if start.startswith(bytes(2)) else detect_encoding(start)
