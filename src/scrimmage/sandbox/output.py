"""One output stream of one process: captured, redacted, capped, and offered line by line."""

import asyncio
import errno
import os
from collections.abc import Callable
from functools import cached_property

from scrimmage.history import Log
from scrimmage.history.append_file import AppendFile
from scrimmage.history.payloads.run import ObservedTruncated
from scrimmage.text.terminal import plain

MAX_CAPTURED_BYTES = 64 * 2**20
MAX_LINE_BYTES = 16 * 2**20
TAIL_BYTES = 4096
_PIPE_BYTES = 2**20  # The most that a pipe can hold, so a drain gets all that was written before it began.


class Output:
    def __init__(self, descriptor: int, log: Log, process: str, stream: str) -> None:
        self._descriptor: int | None = descriptor
        self._log = log
        self._process = process
        self._stream = stream
        self.is_terminal = os.isatty(descriptor)
        self._unmended = b""
        self._held = b""
        self._line = bytearray()
        self._tail = b""
        self._size = 0
        self.listeners: list[Callable[[str], None]] = []
        """Each is given every line, without its line end. Keys are redacted in it, and private values are not."""
        self.recorders: list[Callable[[bytes], None]] = []
        """Each is given what a terminal would be, redacted, as it comes; and no bytes at the end."""
        os.set_blocking(descriptor, False)
        asyncio.get_running_loop().add_reader(descriptor, self.drain)

    @cached_property
    def _file(self) -> AppendFile:
        return AppendFile(self._log.folder.log(self._process, self._stream), self._log.failed)

    @property
    def tail(self) -> str:
        """The last few lines, for an error message."""
        return "\n".join(plain(self._tail.decode(errors="replace")).splitlines()[-10:])

    @property
    def open(self) -> bool:
        return self._descriptor is not None

    def drain(self) -> None:
        """Takes in all that has been written so far."""
        taken = 0
        while self._descriptor is not None and taken < _PIPE_BYTES:
            try:
                chunk = os.read(self._descriptor, 2**16)
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno != errno.EIO:  # That is how a terminal ends.
                    raise
                chunk = b""
            if not chunk:
                return self.close()
            taken += len(chunk)
            chunk = self._mend(chunk, is_last=False)
            clean, self._held = self._log.secrets.redact_chunk(self._held + chunk)
            self._take(clean)

    def close(self) -> None:
        if self._descriptor is not None:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None
            self._take(self._log.secrets.redact(self._held + self._mend(b"", is_last=True)))
            for record in self.recorders:
                record(b"")
            if self._line:
                self._offer(bytes(self._line))
            if self._size:
                self._file.close()

    def _mend(self, chunk: bytes, is_last: bool) -> bytes:
        if self.recorders:
            from scrimmage.sandbox.split_secrets import mended

            chunk, self._unmended = mended(self._unmended + chunk, self._log.secrets, is_last)
        return chunk

    def _take(self, chunk: bytes) -> None:
        if not chunk:
            return
        for record in self.recorders:
            record(chunk if self.is_terminal else chunk.replace(b"\n", b"\r\n"))
        if self.is_terminal:
            chunk = chunk.replace(b"\r\n", b"\n")  # Just what it added: the program's own CRLF came as CR CR LF.
        self._log.report_sightings(f"the {self._stream} of {self._process}")
        self._tail = (self._tail + chunk)[-TAIL_BYTES:]
        room = MAX_CAPTURED_BYTES - self._size
        self._size += len(chunk)
        if room >= 0:
            self._file.write(chunk[:room])
            if len(chunk) > room:
                self._log.write(ObservedTruncated(self._process, self._stream))
                self._log.warn(
                    f"only the first {MAX_CAPTURED_BYTES >> 20} MiB of {self._process}'s {self._stream} are kept"
                )
        if self.listeners:
            *ends, rest = self._log.secrets.restore(chunk).split(b"\n")
            for end in ends:
                line = bytes(self._line + end)
                self._line = bytearray()
                self._offer(line)
            if len(self._line) < MAX_LINE_BYTES:
                self._line += rest

    def _offer(self, line: bytes) -> None:
        text = line.decode(errors="replace").removesuffix("\r")
        for listener in self.listeners:
            listener(text)
