"""A program's stdout and stderr as one text, without colours."""

import asyncio
import codecs
import re
from collections.abc import Callable

from scrimmage.history.secrets import Secrets
from scrimmage.sandbox.output import Output
from scrimmage.stack.conversation.printed import Printed
from scrimmage.text.terminal import plain

_UNFINISHED = re.compile(r"(?:\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|[ -/]?)|\r+)\Z")
_CURSOR_FORWARD = re.compile(r"\x1b\[([0-9]{0,3})C")
_WHERE_IS_THE_CURSOR = "\x1b[6n"
_ECHO_SECONDS = 1.0
_ECHO_START = 20
"""A line editor may wrap the rest."""


class Screen(Printed):
    def __init__(self, secrets: Secrets, tell_the_cursor: Callable[[], None]) -> None:
        super().__init__()
        self._secrets = secrets
        self._tell_the_cursor = tell_the_cursor
        self._echoed: tuple[str, str] | None = None
        """The prompt, and what was typed."""
        self._first_line = ""

    def expect_echo(self, prompt: str, typed: str) -> None:
        """A line editor draws its prompt again, with what was typed. That is neither a reply nor a new question."""
        self.release()
        self._echoed = prompt, typed

    def release(self) -> None:
        """What was held back in case it was an echo."""
        if self._first_line:
            self._echoed = None
            self.add(self._first_line)
            self._first_line = ""

    def follow(self, output: Output) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        held = ""

        def record(chunk: bytes) -> None:
            nonlocal held
            text = held + decoder.decode(self._secrets.restore(chunk), final=not chunk)
            unfinished = _UNFINISHED.search(text) if chunk else None
            held = unfinished[0] if unfinished else ""
            self._show(text.removesuffix(held))

        output.recorders.append(record)

    def _show(self, text: str) -> None:
        if _WHERE_IS_THE_CURSOR in text:
            self._tell_the_cursor()
        # A line editor moves over the blank at the end of its prompt, and does not print it.
        text = _CURSOR_FORWARD.sub(lambda move: " " * int(move[1] or 1), text)
        text = re.sub(r"\r+\n", "\n", plain(text))
        if not self._echoed:
            return self.add(text)
        if not self._first_line:
            asyncio.get_running_loop().call_later(_ECHO_SECONDS, self.release)
        self._first_line += text
        line, newline, rest = self._first_line.partition("\n")
        if newline:
            if _is_echo(line, *self._echoed):
                self._first_line = rest
            self.release()
            self._echoed = None


def _is_echo(line: str, prompt: str, typed: str) -> bool:
    line, prompt, typed = ("".join(text.split()) for text in (line, prompt, typed))
    rest = line.replace(prompt, "")
    if len(typed) > _ECHO_START:
        return rest.startswith(typed[:_ECHO_START])
    return not rest.replace(typed, "").strip("*")
