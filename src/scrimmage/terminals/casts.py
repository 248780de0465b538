"""Terminal recordings in asciicast v2: a header line, then `[seconds, "o", text]` for each piece of output."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from scrimmage.errors import UsageError
from scrimmage.history.folder import RunFolder
from scrimmage.text.encoding import encode

VERSION = 2
WIDTH = 120
HEIGHT = 40


def cast_file(run: RunFolder, agent: str) -> Path:
    return run.path / "terminals" / f"{quote(agent, safe=' ')[:200]}.cast"


def cast_files(run: RunFolder) -> dict[str, Path]:
    """By agent."""
    return {unquote(file.stem): file for file in sorted(run.path.glob("terminals/*.cast"))}


def header(agent: str, started: float) -> bytes:
    fields = {"version": VERSION, "width": WIDTH, "height": HEIGHT, "timestamp": int(started), "title": agent}
    return encode(fields) + b"\n"


def frame(seconds: float, text: str) -> bytes:
    return encode([round(seconds, 6), "o", text.replace("\n", "\r\n")]) + b"\n"


def frames(file: Path) -> Iterator[tuple[float, str]]:
    """A torn last line, as a crash leaves, is passed over."""
    with open(file, encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                if not line.strip() or (number > 1 and not line.endswith("\n")):
                    continue
                value = None
            match value:
                case {"version": version} if number == 1:
                    if version != VERSION:
                        raise UsageError(f"{file} is asciicast version {version}, and this Scrimmage reads {VERSION}")
                case [int(seconds) | float(seconds), str(kind), str(text)] if number > 1:
                    if kind == "o":
                        yield seconds, text.replace("\r\n", "\n")
                case _:
                    raise UsageError(f"{file}:{number}: this is not a line of an asciicast file")
