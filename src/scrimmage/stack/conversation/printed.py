"""What a program has printed, or a server has sent, as it comes."""

import asyncio
import re
from os.path import commonprefix
from typing import NamedTuple

from scrimmage.history import TextMatcher
from scrimmage.stack.steps.failure import SHOWN_CHARACTERS

_KEPT_CHARACTERS = 2**20
_SHOWN_LINES = 10
_SAME_LINE = 8
"""A line that is drawn again is known by so many characters at its start."""


class Place(NamedTuple):
    """A moment in the output."""

    settled: int = 0
    """How many characters could no longer change."""
    showing: str = ""
    """The text after those, which the program may draw again."""
    has_echo: bool = False
    """The rest of its line is what the user typed there."""


class Printed:
    def __init__(self) -> None:
        self._settled = ""
        self._dropped = 0
        """Only the latest text is kept."""
        self._showing = ""
        self._changed = asyncio.Event()
        self.changes = 0
        self.unawaited = Place()
        """Where the next wait starts to read."""

    @property
    def end(self) -> Place:
        return self._before_the_end(0)

    def add(self, settled: str, showing: str = "") -> None:
        """`showing` replaces what was showing."""
        if not settled and showing == self._showing:
            return
        self._settled += settled
        self._showing = showing
        if len(self._settled) > 2 * _KEPT_CHARACTERS:
            self._dropped += len(self._settled) - _KEPT_CHARACTERS
            self._settled = self._settled[-_KEPT_CHARACTERS:]
        self.changes += 1
        self.wake()

    async def change(self) -> None:
        await self._changed.wait()

    def wake(self) -> None:
        """Makes whoever waits for a change look again."""
        self._changed.set()
        self._changed = asyncio.Event()

    def since(self, place: Place) -> str:
        text = self._settled[max(0, place.settled - self._dropped) :] + self._showing
        unchanged = len(commonprefix([text, place.showing]))  # noqa: RUF071 - these are no paths
        if not place.has_echo:
            return text[unchanged:]
        line_start = text.rfind("\n", 0, unchanged) + 1
        old_line = place.showing[line_start:].partition("\n")[0].rstrip()
        is_the_prompt = unchanged - line_start >= min(len(old_line), _SAME_LINE)
        return text[unchanged:].partition("\n")[2] if is_the_prompt else text[line_start:]

    def take(self, wanted: TextMatcher) -> str | None:
        """The text up to the end of the line with which it first matches. Later waits read on from the match."""
        text = self.since(self.unawaited)
        if not wanted.matches(text):
            return None
        ends = [text.index(phrase) + len(phrase) for phrase in wanted.contains]
        ends += [found.end() for pattern in wanted.regex if (found := re.search(pattern, text, re.MULTILINE))]
        matched = max(ends, default=len(text))
        self.unawaited = self._before_the_end(len(text) - matched)
        if text[:matched].endswith("\n"):
            return text[: matched - 1]
        return text[:matched] + text[matched:].partition("\n")[0]

    def take_line(self, wanted: TextMatcher) -> str | None:
        """The first line that matches, without the `data:` of an event stream. Later waits read on from there."""
        text = self.since(self.unawaited)
        left = len(text)
        for line in text.split("\n"):
            left = max(left - len(line) - 1, 0)
            data = line.removeprefix("data:").strip()
            if data and (wanted.matches(data) or wanted.matches(line)):
                self.unawaited = self._before_the_end(left)
                return data
        return None

    @property
    def last_lines(self) -> list[str]:
        text = self._settled[-SHOWN_CHARACTERS:] + self._showing
        drawn = [[part.rstrip() for part in line.split("\r") if part.strip()] for line in text.split("\n")]
        return [parts[-1] for parts in drawn if parts][-_SHOWN_LINES:]

    def _before_the_end(self, characters: int) -> Place:
        showing = len(self._showing) - characters
        settled = self._dropped + len(self._settled)
        return Place(settled + min(showing, 0), self._showing[: max(showing, 0)])
