"""The words by which a team may name what went wrong."""

import re

from scrimmage.history.payloads.exchange import FaultInjected

CONTEXT = re.compile(
    r"(?i)context[ _]?(?:window|length|limit|size|overflow)|too long|too many (?:input )?tokens|token (?:limit|count)"
)
_TOKEN_LIMIT = (
    r"token limit|max_?(?:output_?|completion_?)?tokens|max\w* (?:\w+ ){0,2}tokens|out of tokens|length limit"
    r"|truncat|cut (?:off|short)|reason\W+(?:\w+\W+)?length|LengthFinish|incomplete"
)
_REFUSAL = r"refus|declin|can.{1,7}t help with that|content.?(?:filter|policy)|safety|prohibited"
_BREAK = r"connect|time[d ]*out|socket|incomplete|closed|reset|terminated|ended|cut (?:off|short)|protocol.?error"
_GARBAGE = r"json|decod|pars(?:e|ing)|malformed|expecting|unterminated"
_STATUS = r"(?<![\w.:/-])(?<!line ){}(?![\w/-]|\.\d)"
_ERROR = r"Scrimmage injected|rate.?limit|too many requests|server.?error|overloaded|unavailable|throttl"
_BY_KIND = {
    "truncate": _TOKEN_LIMIT,
    "decline": _REFUSAL,
    "overflow": CONTEXT.pattern.removeprefix("(?i)"),
    "empty": r"empty|no (?:content|response|reply|answer|output|text)",
    "malformed": _GARBAGE,
    "cut_stream": f"{_BREAK}|{_GARBAGE}",
    **dict.fromkeys(["disconnect", "hang", "delay", "lost_reply"], _BREAK),
    **dict.fromkeys(["http", "stream_error"], _ERROR),
}
_TROUBLE = r"error|exception|fail|invalid|unknown|killed|died"
"""For a fault that has no words of its own."""
_REGRET = r"went wrong|sorry|could ?n.?t\b|unable|try again|abort|giving up|gave up"
_ANY = re.compile("|".join([*set(_BY_KIND.values()), _TROUBLE, _REGRET, _STATUS.format(r"[45]\d\d")]), re.IGNORECASE)
_QUOTED = 30


def may_name_a_fault(line: str) -> bool:
    return _ANY.search(line) is not None


def complains(line: str) -> bool:
    return re.search(_TROUBLE, line, re.IGNORECASE) is not None


def admits_trouble(line: str) -> bool:
    return re.search(f"{_TROUBLE}|{_REGRET}", line, re.IGNORECASE) is not None


def names(fault: FaultInjected, message: str, line: str) -> bool:
    """`message` is that of the error which the team got, if it got one."""
    ways = [_BY_KIND.get(fault.do, _TROUBLE)]
    if fault.status and fault.do != "overflow":
        ways.append(_STATUS.format(fault.status))
    if message:
        ways.append(re.escape(message[:_QUOTED]))
    return re.search("|".join(ways), line, re.IGNORECASE) is not None
