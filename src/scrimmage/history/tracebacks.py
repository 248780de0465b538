"""Finds Python's tracebacks in what a process printed, with their chains and exception groups."""

import re
from collections.abc import Iterator

from msgspec import Struct

from scrimmage.text.terminal import plain
from scrimmage.text.words import listing

_HEADER = "Traceback (most recent call last)"
_GROUP_HEADER = f"Exception Group {_HEADER}"
_LINKS = ("The above exception was the direct cause", "During handling of the above exception")
_INSIDE = (" ", "\t", "│", "╰")
"""How the lines between the header and the exception begin. The last two are the box that Rich draws."""
_GROUP_MARGIN = re.compile(r"^ *[|+] ?")
_EXCEPTION = re.compile(r"[A-Za-z_][\w.<>]*(:|$)")
GROUP = re.compile(r"\(\d+ sub-exceptions?\)$")
_LIBRARY = re.compile(r"-packages/|/lib/python|<frozen ")
_FRAME = re.compile(r'File "(?:[^"]*/)?([^"/]*)", line (\d+)')
_MESSAGE_LINES = 20
_SHORT_LINES = 12
_MAX_LINES = 60


class Traceback(Struct, frozen=True):
    lines: list[str]
    ends_text: bool

    @property
    def exceptions(self) -> list[str]:
        """The first line of each, in the order printed. A group stands for its members."""
        found = []
        expected = False
        for line in map(_without_margin, self.lines):
            if _HEADER in line or line.startswith("-"):
                expected = True
            elif expected and _EXCEPTION.match(line):
                found.append(line)
                expected = False
        return list(dict.fromkeys([line for line in found if not GROUP.search(line)] or found))

    @property
    def own_frames(self) -> list[str]:
        """Such as `team.py:12`, for each frame outside any library."""
        frames = (_FRAME.search(line) for line in self.lines if not _LIBRARY.search(line))
        return [f"{frame[1]}:{frame[2]}" for frame in frames if frame]

    @property
    def summary(self) -> str:
        *others, last = self.exceptions or self.lines[-1:]
        return f"{last} (with {listing(others)})" if others else last

    @property
    def digest(self) -> str:
        """Of a long one, each stack keeps only its last frame, and the last one outside any library."""
        lines = self.lines
        if len(lines) > _SHORT_LINES:
            lines = list(_condensed(lines))
        if len(lines) > _MAX_LINES:
            lines = [*lines[: _MAX_LINES // 2], "…", *lines[-_MAX_LINES // 2 :]]
        return "\n".join(lines)


def tracebacks_in(text: str) -> Iterator[Traceback]:
    if "Traceback" not in text:
        return
    lines = [part for line in plain(text).rstrip().splitlines() for part in _unescaped(line)]
    end = 0
    for start, line in enumerate(lines):
        if start >= end and _HEADER in line:
            margin = _margin(lines, start)
            end = _end_of_chain(lines, start, margin)
            yield Traceback([line[margin:] for line in lines[start:end]], ends_text=end == len(lines))


def _unescaped(line: str) -> list[str]:
    """A log in JSON holds a whole traceback on one line."""
    if f"{_HEADER}:\\n" not in line:
        return [line]
    return line.replace('\\"', '"').split("\\n")


def _margin(lines: list[str], start: int) -> int:
    """The width of what a logger puts before every line."""
    if _GROUP_HEADER in lines[start]:
        return max(0, lines[start].find(f"  + {_GROUP_HEADER}"))
    first_frame = "".join(lines[start + 1 : start + 2])
    return max(0, first_frame.find('  File "'))


def _end_of_chain(lines: list[str], start: int, margin: int) -> int:
    while True:
        end = start + 1
        while end < len(lines) and lines[end][margin:].startswith(_INSIDE):
            end += 1
        is_group = _GROUP_HEADER in lines[start]
        ahead = range(end, min(end + _MESSAGE_LINES, len(lines)))
        following = next((place for place in ahead if _HEADER in lines[place]), None)
        if following and any(link in line for line in lines[end:following] for link in _LINKS):
            start = following
        elif is_group:
            return end
        elif following is None and len(lines) - end <= _SHORT_LINES:
            return len(lines)  # Where a message of several lines ends cannot be told.
        else:
            return min(end + 1, len(lines))


def _without_margin(line: str) -> str:
    return _GROUP_MARGIN.sub("", line)


def _condensed(lines: list[str]) -> Iterator[str]:
    frames: list[list[str]] = []
    for line in lines:
        text = _without_margin(line)
        if text.startswith('  File "'):
            frames.append([line])
        elif frames and text.startswith("  "):
            if text.strip(" ^~"):  # Not the carets under a line.
                frames[-1].append(line)
        elif text.strip() and not text.startswith(("│", "╰")):
            own = [frame for frame in frames if not _LIBRARY.search(frame[0])]
            for frame in frames:
                if frame is frames[-1] or (own and frame is own[-1]):
                    yield from frame
            frames = []
            yield line
