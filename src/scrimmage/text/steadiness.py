"""Puts a word in angle brackets where a text differs from run to run. Any other number or word stays as it is."""

import re
from collections.abc import Sequence

from scrimmage.text import volatile

_DAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?"
_DATES = (
    r"(?:19|20)\d\d[-/]\d\d?[-/]\d\d?",
    r"\d\d?[/.]\d\d?[/.]20\d\d",
    r"20\d\d[01]\d[0-3]\d[-_T]?[0-2]\d[0-5]\d[0-5]\dZ?",
    r"20\d\d年\d\d?月\d\d?日",
    rf"{_MONTH} +\d\d? {_CLOCK}(?: [A-Z]{{3,4}})?(?: \d{{4}})?",
    rf"(?:{_MONTH} +{_NTH},?|{_NTH} (?:of )?{_MONTH},?|{_MONTH}) 20\d\d",
)
_DATE = rf"(?<!\d)(?:\b{_DAY},? )?(?:{'|'.join(_DATES)})(?!\d)(?:(?:T|,? | at ){_CLOCK})?(?:,? \(?{_DAY}\b\)?)?"
_ALONE = r"(?<![A-Za-z0-9]){}(?![A-Za-z0-9])"
_NAME = r"[\w.-]+"
_YEAR_SECONDS = 365 * 24 * 3600

_MASKS = (
    (r"\b(?:sk-[\w-]{20,}|AIza[\w-]{30,}|gh[opsu]_\w{30,}|AKIA[A-Z0-9]{16}|eyJ[\w-]{10,}\.[\w-]+\.[\w-]+)", "<secret>"),
    (r"(?i)(?<=\bbearer )(?=\S*\d)[\w.~+/=-]{16,}|(?<=://)[^\s/:@]+:[^\s/@]+(?=@)", "<secret>"),
    (rf"(?:/{_NAME})*/scrimmage-run-\d+-[0-9a-f]{{8}}|{volatile.RUN_FOLDER}", "<run>"),
    (r"(?:<run>/tmp|(?:/private)?/tmp|(?:/private)?/var/folders/\w+/\w+/T)/[\w-]*[a-z0-9_]{8}(?!\w)", "<temp>"),
    (r"/pytest-of-[^/\s]+/pytest-\d+", "/<temp>"),
    (r"(?<![\w.])tmp[a-z0-9_]{8}\b|\btmp\.\w{10}\b", "<temp>"),
    (rf"(?:/{_NAME})+/(?=(?:site|dist)-packages/)", "<python>/"),
    (r"\b(localhost|127\.0\.0\.1|0\.0\.0\.0):\d{2,5}\b", r"\1:<port>"),
    (r"(?i)(\bport\W{1,3})(?:3[2-9]|[45]\d|6[0-5])\d{3}\b", r"\1<port>"),
    (rf"(?i){volatile.UUID}", "<id>"),
    (_DATE, "<date>"),
    (rf"(?i)(\b(?:today|day|weekday)(?: is|:) ){_DAY}\b", r"\1<date>"),
    (rf"(?<![\d:])(?=\d\d?:\d\d:\d\d){_CLOCK}", "<time>"),
    (rf"(?i)(\b(?:time|now)(?: is|:) ){_CLOCK}", r"\1<time>"),
    (r"(?<= at )0x[0-9a-fA-F]{6,}", "<id>"),
    (r"(?i)(\bpid\W{1,3})\d+", r"\1<id>"),
    (_ALONE.format(r"(?:call|toolu|msg|req|resp|run|fc|chatcmpl)[_-](?=[a-z]*[A-Z\d])[A-Za-z0-9]{12,}"), "<id>"),
    (_ALONE.format(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}"), "<id>"),
    # One in forty random ids of eight digits has no letter, so the word before it must tell.
    (r"(?i)((?:[a-z][-_]|(?:\b|_)(?:id|run|session|request|trace)\W{1,4}))[0-9a-f]{8,}(?![a-z0-9])", r"\1<id>"),
    (r"(?i)(\b(?:took|elapsed|duration|passed in|failed in)\W{1,3})\d+(?:\.\d+)?(?= ?(?:m?s|sec\w*)\b)", r"\1<time>"),
    (r"(?i)(\b(?:duration|elapsed|latency)_?(?:ms|s|seconds)\W{1,3})\d+(?:\.\d+)?", r"\1<time>"),
    (r"(\bsubagent_tokens\W{1,2})\d+", r"\1<count>"),  # Claude Code's count follows the length of its paths.
    (r"(?<= in )\d+\.\d{2,}(?= ?(?:m?s|seconds)\b)", "<time>"),
    (volatile.SHELL_NOTE, "<id>"),
)


def steadied(text: str, *, now: float, folder: str, ignore: Sequence[str] = ()) -> str:
    """`now` is when the text was written, in seconds since 1970. `folder` is the scenario's."""

    def unless_a_count(number: re.Match[str]) -> str:
        return "<time>" if abs(int(number[0][:10]) - now) < _YEAR_SECONDS else number[0]

    for pattern in ignore:
        text = re.sub(pattern, lambda found: "<ignored>" if found[0] else "", text, flags=re.MULTILINE)
    if folder.strip("/"):
        text = re.sub(rf"(?<![\w.>/-]){re.escape(folder)}(?![\w-])", "<scenario>", text)
    text = re.sub(r"(?<![\w.])[12]\d{9}(?:\d{9}|\d{6}|\d{3}|\.\d+)?(?!\w)", unless_a_count, text)
    for pattern, mask in _MASKS:
        text = re.sub(pattern, mask, text)
    return text
