"""Whether a tool did its work. Most protocols carry no flag for that, so frameworks say it in the result's text."""

import re
from functools import cache
from typing import Literal

from scrimmage.history.payloads.models import ToolReturned

Outcome = Literal["success", "failure", "unclear"]

# Kept as text, since most short runs call no tool and would still pay for compiling them.
_ERROR_REPORT = r"""(?x)
    \A \W{0,3} (?:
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
    | \A \s* \{ \s* ["'] (?:
        error ["'] \s* : \s* (?! \s | null | None | [Ff]alse | 0 \b | "" | '' | \{\} | \[\] )
      | status ["'] \s* : \s* ["'] error ["']
    )
    | ["'] is_?[Ee]rror ["'] \s* : \s* [Tt]rue \s* \} \s* \Z
    | (?: Please \s fix \s your \s mistakes | Fix \s the \s errors \s and \s try \s again ) \. \s* \Z
"""
_TROUBLE = r"""(?xi)
    (?<! \b0\s ) (?<! \bno\s ) \b (?:
        \w* error s? | errno | \w* exception | fail (?: s | ed | ure )? | unable | cannot | can't | could \s? n[o']t
      | denied | refused | forbidden | unauthori[sz]ed | invalid | unavailable | time d? \s? out | exceeded
      | not \s found | no \s such | went \s wrong | too \s many \s requests
    ) \b (?! ["']? \s* : \s* (?: null | None | false | 0 \b | "" | \[\] ) )
    | ["'] (?: ok | success ) ["'] \s* : \s* false
    | (?: exit | return ) [\s_]? (?: code | status ) \W{1,4} [1-9]
"""
_compiled = cache(re.compile)
_OPENING = 200
"""A document may speak of errors anywhere. A complaint does so at once."""


def is_error_report(text: str) -> bool:
    """Whether the text is what a framework gives a model in place of a result, when the tool raised or is unknown."""
    if len(text) > 2 * _OPENING:
        text = text[:_OPENING] + text[-_OPENING:]
    return _compiled(_ERROR_REPORT).search(text) is not None


def has_failed(returned: ToolReturned) -> bool:
    return returned.is_error or is_error_report(returned.result)


def outcome(returned: ToolReturned) -> Outcome:
    """It is unclear if the result speaks of trouble in words of the tool's own."""
    if has_failed(returned):
        return "failure"
    return "unclear" if _compiled(_TROUBLE).search(returned.result[:_OPENING]) else "success"
