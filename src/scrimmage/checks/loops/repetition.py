"""Whether a text only repeats an earlier one."""

import re

from scrimmage.text.volatile import ATTEMPT, TIME_OF_DAY, UNIX_TIME, UUID, any_of

AT_ONCE = 8
"""How many of the latest conversations a new one is compared with."""

_INCIDENTAL = any_of(ATTEMPT, TIME_OF_DAY, UNIX_TIME, UUID, ignore_case=True)


def restates(later: str, earlier: str) -> bool:
    """Whether the later text is the earlier one with something put in, such as an error. Times and ids aside."""
    later = _INCIDENTAL.sub("", later)
    earlier = _INCIDENTAL.sub("", earlier)
    if not len(later) > len(earlier) > 0:
        return later == earlier
    parting = next((at for at, letter in enumerate(earlier) if letter != later[at]), len(earlier))
    return later.endswith(earlier[parting:])


def adds_words(later: str, earlier: str) -> bool:
    return not _words(later) <= _words(earlier)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", _INCIDENTAL.sub("", text)))
