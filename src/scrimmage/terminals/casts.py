"""Recordings in asciicast v2: a header line, then `[seconds, "o", text]` for each piece of output."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote

import msgspec

from scrimmage.errors import UsageError
from scrimmage.history.folder import RunFolder
from scrimmage.sandbox.pseudo_terminal import LARGEST, TERMINAL_VARIABLES, Window
from scrimmage.text.encoding import encode

VERSION = 2
DRAWN_WINDOW = Window(120, 40)

Source = Literal["terminal", "pipes", "events"]
CAPTIONS: dict[Source, str] = {
    "terminal": "its terminal",
    "pipes": "its output, with no terminal",
    "events": "drawn from events, not a terminal",
}


class Frame(NamedTuple):
    seconds: float
    text: str


class Header(msgspec.Struct, frozen=True):
    version: int
    width: int = DRAWN_WINDOW.columns
    height: int = DRAWN_WINDOW.lines
    source: Source = "events"
    """Earlier releases drew every recording, and did not say so."""

    @property
    def window(self) -> Window:
        return Window(*(min(max(size, 1), LARGEST) for size in (self.width, self.height)))


def cast_file(run: RunFolder, name: str) -> Path:
    return run.path / "terminals" / f"{quote(name, safe=' ')[:200]}.cast"


def cast_files(run: RunFolder) -> dict[str, Path]:
    """By name."""
    return {unquote(file.stem): file for file in sorted(run.path.glob("terminals/*.cast"))}


def header(name: str, started: float, source: Source = "events", window: Window = DRAWN_WINDOW) -> bytes:
    fields = msgspec.structs.asdict(Header(VERSION, window.columns, window.lines, source))
    fields |= {"timestamp": int(started), "title": name}
    if source == "terminal":
        fields["env"] = {"TERM": TERMINAL_VARIABLES["TERM"]}
    return encode(fields) + b"\n"


def frame(seconds: float, text: str) -> bytes:
    return encode([round(seconds, 6), "o", text]) + b"\n"


def read_header(file: Path) -> Header:
    for number, value in _values(file):
        try:
            found = msgspec.convert(value, Header)
        except msgspec.ValidationError as error:
            raise UsageError(f"{file}:{number}: this is not the header of an asciicast file: {error}") from None
        if found.version != VERSION:
            raise UsageError(f"{file} is asciicast version {found.version}, and this Scrimmage reads {VERSION}")
        return found
    return Header(VERSION)


def frames(file: Path) -> Iterator[Frame]:
    for number, value in _values(file):
        match value:
            case {"version": _} if number == 1:
                pass
            case [int(seconds) | float(seconds), str(kind), str(text)] if number > 1:
                if kind == "o":
                    yield Frame(seconds, text)
            case _:
                raise UsageError(f"{file}:{number}: this is not a line of an asciicast file")


def _values(file: Path) -> Iterator[tuple[int, Any]]:
    """By line number, with None for what is not JSON. A torn last line, as a crash leaves, is passed over."""
    with open(file, encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                is_torn = number > 1 and not line.endswith("\n")
                if line.strip() and not is_torn:
                    yield number, None
