"""Names the kinds of text that differ between two runs of the same team.

Whoever compares texts says which kinds to drop, with `any_of`, since that depends on what a mix-up would cost: a
cassette must not take two numbers or two paths for the same request, while a regression file had better. Regression
files store checksums of what is left, so a change to a pattern that they use makes released ones miss.
"""

import re

_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"

ISO_DATE = r"\d{4}[-/]\d\d?[-/]\d\d?(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?"
"""2030-01-31, with any time and zone."""
SLASHED_DATE = r"\b\d\d?/\d\d?/\d{4}"
"""31/1/2030"""
SPELT_DATE = rf"\b(?:{_WEEKDAY},? )?(?:{_MONTH} \d\d?,?|\d\d? {_MONTH}) \d{{4}}"
"""Thursday, January 31, 2030"""
TIME_OF_DAY = r"\d\d?:\d\d:\d\d[\d.]*"
UNIX_TIME = r"\b[12]\d{9}\.\d+"
"""With a fraction, which tells it from a count."""
UNIX_MOMENT = r"\b[12]\d{9}(?:\d{3}|\.\d+)?\b"
"""Also in whole seconds or milliseconds, as APIs take it."""
NUMBER_GROUPS = r"\b\d+(?:[-:]\d+){2,}(?:[T ][\d:]+)?(?:\.\d+)?"
"""Three or more numbers joined by - or :, which covers most dates and times."""

LONG_NUMBER = r"\d{5,}(?:\.\d+)?"
DECIMAL = r"\d+\.\d+"
ATTEMPT = r"\b(?:attempt|retry|try)\W{1,3}\d+"

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MEMORY_ADDRESS = r"0x[0-9a-f]+"

PATH = r"(?<![\w.])/[^\s\"']+"
"""An absolute path, or most of a URL."""
FOLDER = r"/[^\s\"']*/"
"""A path without its last name."""
RUN_FOLDER = r"(?<![\w-])[\w-]*scrimmage-run-\d+-[0-9a-f]{8}"
"""The run's folder, made into a slug."""

SHELL_NOTE = r"(?<=Wall time: )[\d.]+|(?<=Chunk ID: )\w+|(?<=PGID: )\d+"
"""What coding agents add to a shell's output."""
REDACTION = r"\[redacted[\w ]*\]"
MARK = r"zq[a-z]{5}"
"""What the improvising model signs its texts with."""
LINE_END = r"\n"


def hex_id(shortest: int) -> str:
    """A word of at least this many hexadecimal digits. One must be a numeral, so that English words stay."""
    return rf"\b(?=[a-f]*\d)[0-9a-f]{{{shortest},}}\b"


def any_of(*kinds: str, ignore_case: bool = False) -> re.Pattern[str]:
    """Finds text of any of these kinds. Of two that start at the same place, the first named wins."""
    return re.compile("|".join(kinds), re.IGNORECASE if ignore_case else re.NOFLAG)
