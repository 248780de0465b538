"""Whether a tool did its work. Most protocols carry no flag for that, so frameworks say it in the result's text."""

import re
from functools import cache, lru_cache
from typing import Literal

from scrimmage.history.history import History, view
from scrimmage.history.payloads.models import ToolReturned

Outcome = Literal["success", "failure", "unclear"]

# Kept as text, since most short runs call no tool and would still pay for compiling them.
_ERROR_OPENING = r"""(?x)
    \W{0,3} (?:
        (?i: (?: tool \s (?:\w+ \s)? | mcp \s | encountered \s )? (?: error | exception ) \s* (?: [:\]] | -\d | \Z ) )
      | (?i: error \s (?: executing | invoking | calling | running | while | in \s tool ) \b )
      | (?i: an? \s (?: unexpected \s )? (?: error | exception ) \s (?: has \s )? occurred \b )
      | (?i: tool \s (?: execution | call ) \s failed \b )
      | I \s encountered \s an \s error
      | Unknown \s tool \b
      | tool_use_error >
      | Traceback \s \(most \s recent \s call \s last\)
      | (?: \w+ \. )* [A-Z] \w* (?: Error | Exception ) [:(]
    )
    | \s* \{ \s* ["'] (?:
        error ["'] \s* : \s* (?! \s | null | None | [Ff]alse | 0 \b | "" | '' | \{\} | \[\] )
      | status ["'] \s* : \s* ["'] error ["']
    )
"""
_ERROR_FLAG = r"""(?x) ["'] is_?[Ee]rror ["'] \s* : \s* [Tt]rue \s* \} \s* \Z"""
_CALL_TO_RETRY = r"(?x) (?: Please \s fix \s your \s mistakes | Fix \s the \s errors \s and \s try \s again ) \. \s* \Z"
_COMPLAINTS = r"""
    errno | fail (?: s | ed | ure )? | unable | cannot | can't | could \s? n[o']t
  | denied | refused | forbidden | unauthori[sz]ed | invalid | unavailable | time d? \s? out | exceeded
  | not \s found | no \s such | went \s wrong | too \s many \s requests
"""
_HINT_OF_TROUBLE = rf"(?x) error | exception | {_COMPLAINTS} | false | exit | return"
"""`_TROUBLE` finds nothing in ASCII text without one of these, which are much quicker to look for."""
_TROUBLE = rf"""(?xi)
    \b (?<! \b0\s ) (?<! \bno\s ) (?:
        \w* error s? | \w* exception | {_COMPLAINTS}
    ) \b (?! ["']? \s* : \s* (?: null | None | false | 0 \b | "" | \[\] ) )
    | ["'] (?: ok | success ) ["'] \s* : \s* false
    | (?: exit | return ) [\s_]? (?: code | status ) \W{{1,4}} [1-9]
"""
_STATUS = r"""(?x)
    (?i: error | status | code | http ) \W{1,4} ([45]\d\d) \b
  | \b ([45]\d\d) \s (?: (?: Client | Server ) \s Error | [A-Z_]{8,} \b )
"""
_compiled = cache(re.compile)
_OPENING = 200
"""A document may speak of errors anywhere. A complaint does so at once."""


def is_error_report(text: str) -> bool:
    """Whether the text is what a framework gives a model in place of a result, when the tool raised or is unknown."""
    if len(text) > 2 * _OPENING:
        text = text[:_OPENING] + text[-_OPENING:]
    return bool(
        _compiled(_ERROR_OPENING).match(text)
        or _compiled(_ERROR_FLAG).search(text)
        or _compiled(_CALL_TO_RETRY).search(text)
    )


def status_in(complaint: str) -> int | None:
    """The HTTP status that an error's text tells of."""
    found = _compiled(_STATUS).search(complaint)
    return int(found[1] or found[2]) if found else None


def has_failed(returned: ToolReturned) -> bool:
    return returned.is_error or is_error_report(returned.result)


def outcome(returned: ToolReturned) -> Outcome:
    """It is unclear if the result speaks of trouble in words of the tool's own."""
    return "failure" if returned.is_error else _outcome_of_text(returned.result)


@view
def outcomes(history: History) -> dict[int, Outcome]:
    """That of each result, by its `seq`."""
    of_text = lru_cache(_outcome_of_text)  # Many tools say the same thing each time.
    return {
        event.seq: "failure" if returned.is_error else of_text(returned.result)
        for event, returned in ToolReturned.each(history)
    }


def _outcome_of_text(text: str) -> Outcome:
    if is_error_report(text):
        return "failure"
    return "unclear" if _speaks_of_trouble(text[:_OPENING]) else "success"


def _speaks_of_trouble(text: str) -> bool:
    if text.isascii() and not _compiled(_HINT_OF_TROUBLE).search(text.lower()):
        return False
    return _compiled(_TROUBLE).search(text) is not None
