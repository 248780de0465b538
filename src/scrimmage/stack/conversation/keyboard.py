"""Our end of a program's stdin, which is a pipe or a terminal."""

import fcntl
import os
import select
import signal
import termios
from contextlib import suppress

import psutil

from scrimmage.sandbox.descendants import send
from scrimmage.sandbox.inspection import is_launcher, is_shell_string, words_of
from scrimmage.sandbox.processes import Process, ProcessTree
from scrimmage.stack.main_program import MainProgram

_LOCAL_MODES = 3
LONGEST_LINE = 4095
"""Bytes that a terminal keeps of a line. It drops the rest."""


class Keyboard:
    def __init__(self, main: MainProgram, process: Process, tree: ProcessTree) -> None:
        assert process.stdin
        self._main = main
        self._process = process
        self.strokes = 0
        """How often anything has been sent."""
        self._stdin = process.stdin
        self._tree = tree
        self.is_terminal = process.terminal is not None
        self.file = os.stat(process.terminal or process.stdin.fileno())
        """What the program reads."""

    @property
    def is_closed(self) -> bool:
        return self._stdin.closed

    @property
    def is_raw(self) -> bool:
        """Whether the program takes each key as it comes, as a line editor does."""
        return self.is_terminal and not self._has_mode(termios.ICANON)

    @property
    def interrupts(self) -> bool:
        """Whether Ctrl-C is a signal just now, and not a key like any other."""
        return not self.is_terminal or self._has_mode(termios.ISIG)

    @property
    def echoes(self) -> bool:
        """Whether a line that is typed will show. A password does not."""
        return self.is_raw or self._has_mode(termios.ECHO)

    def has_unread(self) -> bool:
        """Asking also makes a terminal deal with what is on its way."""
        if self._process.terminal is None:
            return any(fcntl.ioctl(self._stdin, termios.FIONREAD, bytes(4)))
        try:
            its_end = os.open(self._process.terminal, os.O_RDONLY | os.O_NOCTTY)
        except OSError:  # It goes when the program does.
            return False
        poll = select.poll()
        poll.register(its_end, select.POLLIN)
        ready = poll.poll(0)
        os.close(its_end)
        return bool(ready)

    async def send(self, raw: bytes) -> None:
        """If the program has gone meanwhile, the next step says so."""
        self.strokes += 1
        with suppress(OSError):
            await self._main.write(raw)
        if self.is_terminal and not self.is_closed:
            self.has_unread()
            self._process.stdout.drain()  # So the terminal's echo is read before any answer on stderr.

    @property
    def size(self) -> tuple[int, int]:
        """The terminal's lines and columns."""
        return termios.tcgetwinsize(self._stdin)

    def answer(self, raw: bytes) -> None:
        """For the terminal's own answers. Outside a line editor they would be taken for typing."""
        if self.is_raw:
            with suppress(OSError, ValueError):
                os.write(self._stdin.fileno(), raw)

    def interrupt(self) -> None:
        """As a terminal does, to the program's whole process group. What only started the program is left out."""
        leader = self._process.pid
        with suppress(psutil.Error):
            wrappers = _wrappers(psutil.Process(leader))
            family = [member for member in self._tree.family(leader) if member not in wrappers]
            send([member for member in family if _group_of(member) == leader], signal.SIGINT)

    def _has_mode(self, mode: int) -> bool:
        try:
            return bool(termios.tcgetattr(self._stdin)[_LOCAL_MODES] & mode)
        except (termios.error, ValueError):
            return True


def _wrappers(process: psutil.Process) -> list[psutil.Process]:
    """Signalled, a launcher or a shell would die, and hide how the program itself ends."""
    words = words_of(process)
    children = process.children() if is_launcher(words) or is_shell_string(words) else []
    if not children:
        return []
    return [process, *(wrapper for child in children for wrapper in _wrappers(child))]


def _group_of(process: psutil.Process) -> int | None:
    try:
        return os.getpgid(process.pid)
    except OSError:
        return None
