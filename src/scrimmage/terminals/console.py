"""The terminal of all the processes that have one name, such as a service and its restarts."""

import codecs
from collections.abc import Callable
from copy import copy
from functools import cached_property, partial

from scrimmage.history.secrets import Secrets
from scrimmage.sandbox.processes import Process
from scrimmage.terminals import screens
from scrimmage.terminals.codes import Leftovers
from scrimmage.terminals.recording import Recording
from scrimmage.text.terminal import printable
from scrimmage.text.words import quoted

_Decoder = codecs.getincrementaldecoder("utf-8")


class Console:
    def __init__(self, open_recording: Callable[[], Recording], secrets: Secrets) -> None:
        """The recording is opened when there is something to show."""
        self._open_recording = open_recording
        self._secrets = secrets
        self._process: Process | None = None
        self._leftovers = Leftovers()
        self._before_the_stop: Leftovers | None = None

    @cached_property
    def _recording(self) -> Recording:
        return self._open_recording()

    def follow(self, process: Process, *, is_restartable: bool) -> None:
        """It `is_restartable` if a later process of its name is the same program again, as a later step is not."""
        if earlier := self._process:
            self._show(self._leftovers.undoing())
            self._leftovers = Leftovers()
            self._before_the_stop = None
            if is_restartable and earlier.exit_code is not None:
                news = f"exited with code {earlier.exit_code}; started again"
                self._recording.write_lines(screens.paint(screens.DIM, "— ", news))
        self._process = process
        process.echo = partial(self._echo, process)
        for output in (process.stdout, process.stderr):
            output.recorders.append(partial(self._record, _Decoder(errors="replace")))

    def prompt(self) -> str | None:
        """In words, what the latest process showed until it was stopped, if it may have been waiting for a key."""
        state = self._before_the_stop or self._leftovers
        if state.is_full_screen:
            return "a full screen"
        line = state.open_line.rstrip().rpartition("\r")[2]
        return quoted(line) if line else None

    def _record(self, decoder: codecs.IncrementalDecoder, chunk: bytes) -> None:
        self._show(decoder.decode(chunk, final=not chunk))

    def _echo(self, process: Process, raw: bytes) -> None:
        """As if it were typed, after the prompt that it answers."""
        process.stdout.drain()
        process.stderr.drain()
        with self._secrets.unreported():  # The team has not shown it.
            typed = self._secrets.redact(raw).decode(errors="replace")
        self._show("".join(f"{printable(line)}\r\n" for line in typed.splitlines()))

    def _show(self, text: str) -> None:
        if not text:
            return
        if self._process and self._process.stopped and not self._before_the_stop:
            self._before_the_stop = copy(self._leftovers)  # It may tidy up as it ends.
        self._leftovers.see(text)
        self._recording.write(text)
