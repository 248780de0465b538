"""Reads the examples in a page of the manual, and compares the output that one shows with the real one."""

import re

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_VARIES = re.compile(r"…|\d{8}-\d{6}|\b\d+(?:\.\d+)?m?s\b|(?<=  in )\d+ runs?")
"""What a page leaves out, a folder's date, a duration, and a count that depends on the number of cores."""


def code_blocks(page):
    """Each one's language and text."""
    return _BLOCK.findall(page.read_text())


def prose_of(page):
    return _BLOCK.sub("", page.read_text())


def missing_lines(shown, output):
    """The lines that are shown, and that the output does not have in this order. It may have more."""
    lines = [" ".join(line.split()) for line in output.splitlines()]
    missing = []
    for line in filter(str.strip, shown.splitlines()):
        parts = [re.escape(" ".join(part.split())) for part in _VARIES.split(line)]
        pattern = re.compile(".*".join(parts))
        place = next((index for index, real in enumerate(lines) if pattern.fullmatch(real)), None)
        if place is None:
            missing.append(line)
        else:
            del lines[: place + 1]
    return missing
