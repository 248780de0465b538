"""Where one terminal, or one drawn view, goes: into its asciicast file, to its pane, or both."""

import time

from scrimmage.history import Log
from scrimmage.history.append_file import AppendFile
from scrimmage.sandbox.output import MAX_CAPTURED_BYTES
from scrimmage.sandbox.pseudo_terminal import Window
from scrimmage.terminals import casts


class Recording:
    def __init__(
        self, name: str, source: casts.Source, window: Window, log: Log, *, is_stored: bool, pane: AppendFile | None
    ) -> None:
        self._name = name
        self._log = log
        self._pane = pane
        self._room = MAX_CAPTURED_BYTES
        self._cast = None
        if is_stored:
            path = casts.cast_file(log.folder, name)
            path.parent.mkdir(exist_ok=True)
            self._cast = AppendFile(path, log.failed)
            self._cast.write(casts.header(name, time.time() - log.now(), source, window))

    def write(self, text: str) -> None:
        """The text holds no secret."""
        if not text or self._room < 0:
            return
        raw = text.encode(errors="replace")
        self._room -= len(raw)
        if self._room < 0:
            limit = f"only the first {MAX_CAPTURED_BYTES >> 20} MiB of {self._name} are recorded"
            self._log.warn(limit)
            text = f"\x1b[0m\r\n— {limit}\r\n"
            raw = text.encode(errors="replace")
        if self._pane:
            self._pane.write(raw)
        if self._cast:
            self._cast.write(casts.frame(self._log.now(), text))

    def write_lines(self, text: str) -> None:
        self.write(text.replace("\n", "\r\n"))

    def close(self) -> None:
        for file in (self._pane, self._cast):
            if file:
                file.close()
