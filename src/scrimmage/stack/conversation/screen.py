"""A program's stdout and stderr as the one text that its user reads."""

import codecs
import re
from collections.abc import Callable

from scrimmage.history.secrets import Secrets
from scrimmage.sandbox.output import Output
from scrimmage.stack.conversation.printed import Place, Printed
from scrimmage.text.terminal import plain

_UNFINISHED = re.compile(r"(?:\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|[ -/]?)|\r{1,2})\Z")


class Screen(Printed):
    """Of a program that writes to pipes, and so draws nothing twice."""

    def follow(self, output: Output, secrets: Secrets) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        held = ""

        def record(chunk: bytes) -> None:
            nonlocal held
            text = held + decoder.decode(secrets.restore(chunk), final=not chunk)
            unfinished = _UNFINISHED.search(text) if chunk else None
            held = unfinished[0] if unfinished else ""
            self._show(text.removesuffix(held))

        output.recorders.append(record)

    def after(self, typed: str, echoes: bool) -> Place:
        """Where the program's answer will start. Call it just before the user types."""
        self.add(f"{typed}\n")  # A failure then reads as the conversation went.
        return self.end

    def _show(self, text: str) -> None:
        self.add(re.sub(r"\r+\n", "\n", plain(text)))


class TerminalScreen(Screen):
    """A line editor or a menu moves the cursor and draws again, so only an emulator can tell what is new."""

    def __init__(self, size: tuple[int, int], answer: Callable[[bytes], None]) -> None:
        from scrimmage.sandbox.pseudo_terminal import Window
        from scrimmage.terminals.emulator import Emulator

        super().__init__()
        lines, columns = size
        self._emulator = Emulator(Window(columns, lines))
        self._answer = answer

    def after(self, typed: str, echoes: bool) -> Place:
        return self.end._replace(has_echo=echoes)

    def _show(self, text: str) -> None:
        emulator = self._emulator
        emulator.write(0, text)
        column, row = emulator.cursor
        if "\x1b[6n" in text:  # It asks where the cursor is, and waits for the answer.
            self._answer(b"\x1b[%d;%dR" % (row + 1, column + 1))
        settled = "".join(line.text + _end_of(line.goes_on) for line in emulator.scrolled)
        emulator.scrolled.clear()
        emulator.told.clear()
        lines = [one.line() for one in emulator.rows[: max(row + 1, len(emulator.used_lines()))]]
        texts = [line.text for line in lines]
        # The blank at the end of a prompt shows only in where the cursor is.
        texts[row] += " " * (column - sum(span.cells for span in lines[row].spans))
        showing = "".join(text + _end_of(line.goes_on) for text, line in zip(texts, lines, strict=True))
        self.add(settled, showing.removesuffix("\n"))


def _end_of(goes_on: bool) -> str:
    return "" if goes_on else "\n"
