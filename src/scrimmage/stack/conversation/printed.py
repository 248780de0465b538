"""What a program has printed, or a server has sent, as it comes."""

import asyncio
import re

from scrimmage.history import TextMatcher
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS

_KEPT_CHARACTERS = 2**20
_SHOWN_LINES = 10


class Printed:
    """A place counts characters from the very start, of which only the latest are kept."""

    def __init__(self) -> None:
        self._text = ""
        self._dropped = 0
        self._changed = asyncio.Event()
        self.unawaited = 0
        """The place from which the next wait reads."""

    @property
    def end(self) -> int:
        return self._dropped + len(self._text)

    def add(self, text: str) -> None:
        self._text += text
        if len(self._text) > 2 * _KEPT_CHARACTERS:
            self._dropped += len(self._text) - _KEPT_CHARACTERS
            self._text = self._text[-_KEPT_CHARACTERS:]
        self._changed.set()
        self._changed = asyncio.Event()

    def since(self, place: int) -> str:
        return self._text[max(0, place - self._dropped) :]

    async def change(self) -> None:
        await self._changed.wait()

    def take_line(self, wanted: TextMatcher) -> str | None:
        """The first line that matches, without the `data:` of an event stream. Later waits read on from there."""
        text = self.since(self.unawaited)
        place = self.end - len(text)
        for line in text.split("\n"):
            place = min(place + len(line) + 1, self.end)
            data = line.removesuffix("\r").removeprefix("data:").strip()
            if data and (wanted.matches(data) or wanted.matches(line)):
                self.unawaited = place
                return data
        return None

    def take(self, wanted: TextMatcher) -> str | None:
        """The text up to the end of the line with which it first matches. Later waits read on from the match."""
        text = self.since(self.unawaited)
        if not wanted.matches(text):
            return None
        ends = [text.index(phrase) + len(phrase) for phrase in wanted.contains]
        ends += [found.end() for pattern in wanted.regex if (found := re.search(pattern, text, re.MULTILINE))]
        matched = max(ends, default=len(text))
        self.unawaited = self.end - len(text) + matched
        if text[:matched].endswith("\n"):
            return text[: matched - 1]
        return text[:matched] + text[matched:].partition("\n")[0]

    @property
    def last_lines(self) -> list[str]:
        """As a screen would show them, where a line is drawn again and again."""
        lines = self._text[-SHOWN_CHARACTERS:].split("\n")
        drawn = [[part.rstrip() for part in line.split("\r") if part.strip()] for line in lines]
        return [parts[-1] for parts in drawn if parts][-_SHOWN_LINES:]
