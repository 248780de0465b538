"""Values that a prompt or an earlier result names, for a field that wants one of them."""

import re
from collections.abc import Iterator
from itertools import islice

from scrimmage.models.improvised.verdicts import spaced
from scrimmage.text.volatile import MARK

_AGENT = r"(?:co ?worker|sub ?agent|agent|member|teammate|speaker|worker|specialist|assignee|participant|expert)"
_AGENT_FIELD = re.compile(rf"(?:(?:to|next|target|selected) )?{_AGENT}s?(?: (?:name|id|type|role)s?)?|next|goto")
_LIST = re.compile(
    r"\b(?:one (?:name )?of|(?:select|choose|pick|chosen)\b[\w ]{0,30}? (?:from|among|between)|either|options(?: are)?|"
    r"(?:valid|allowed|possible) values(?: are)?)(?: (?:the following|these)[\w -]{0,25}(?=:))?"
    r"[: ]\s*(?P<list>\[[^\]\n]+\]|\([^)\n]+\)|[^\n)]+)",
    re.IGNORECASE,
)
_LABELLED = (
    re.compile(r"<(?:member|agent)\b[^>]*?\b(?:id|name)=\"([^\"]+)\""),
    re.compile(r"^[ \t*-]{0,12}(?:Member |Agent )?ID: *([\w-]+) *$", re.MULTILINE | re.IGNORECASE),
    re.compile(r"\bAgent name: *([\w -]+)", re.IGNORECASE),
)
_HEADING = re.compile(
    rf"\b(?:available|following|these|your|other|team)\b[^\n.]{{0,30}}{_AGENT}[^\n.]{{0,80}}?:|\b{_AGENT}s:", re.I
)
_ENTRY = re.compile(r"\s*(?:[-*•]|\d+\.)? *[*`\"']*(?P<name>\w[\w -]{0,40}?)[*`\"']*(?::| -| \(|$)")
_NAME = re.compile(r"\w[\w .&'/-]{0,59}")
_FILE = re.compile(r"(?<![\w./~:@\\$-])(?:\w[\w-]*/)*\w[\w-]*\.[a-z][a-z0-9]{0,4}(?![\w/@(-]|\.\w)")
_NOT_A_FILE = re.compile(r"(?:e\.g|i\.e|.*\.(?:com|org|net|io|ai|dev|gov|edu))")
_NUMBER = re.compile(r"(?<![\w.:/-])\d{1,9}(?:\.\d{1,4})?(?![\w:/-])")
_TOKEN = r"\w[\w-]{0,63}"
_MOST_SENTENCES = 30
_LONGEST_SENTENCE = 400
_PLACEHOLDER = re.compile(rf"str|string|int|integer|number|null|none|an?|the|{MARK}", re.IGNORECASE)
_CODE = re.compile(r"(?<![\w./-])(?=[\w-]*\d)[A-Za-z0-9][\w-]{0,39}(?![\w/-]|\.\w)")


def names_an_agent(field: str) -> bool:
    return bool(_AGENT_FIELD.fullmatch(spaced(field)))


def listed(text: str) -> list[str]:
    """The options in words such as "one of [a, b]" or "select from: a, b"."""
    return next(_lists(text), [])


def alternatives(text: str) -> list[str]:
    """Words in quotes, as in `whether it is relevant, 'yes' or 'no'`."""
    quoted = re.findall(r"(?<!\w)[\"'`]([\w -]{1,30})[\"'`]", text)
    return list(dict.fromkeys(quoted)) if len(quoted) > 1 else []


def sentences(text: str, pattern: str) -> Iterator[str]:
    """The first few that hold the pattern."""
    for found in islice(re.finditer(pattern, text), _MOST_SENTENCES):
        before = text[max(found.start() - _LONGEST_SENTENCE, 0) : found.start()]
        after = text[found.end() : found.end() + _LONGEST_SENTENCE]
        yield re.split(r"[.\n]", before)[-1] + found[0] + re.split(r"[.\n]", after)[0]


def told(field: str, text: str) -> list[str]:
    """The options that a sentence about this field gives."""
    for sentence in sentences(text, rf"(?i)\b{re.escape(field)}\b"):
        options = listed(sentence) or (alternatives(sentence) if " or " in sentence else [])
        if options := [option for option in options if option != field]:
            return options
    return []


def items(text: str) -> list[str]:
    """Those of a list that is written in one line. None, if it reads more like a sentence."""
    parts = re.findall(r"(?<!\w)[\"'`]([^\"'`\n]+)[\"'`]", text)
    if not parts:
        sentence = re.split(r"\.(?:\s|$)", text.strip("[]() "))[0]
        parts = [part.strip() for part in re.split(r", *(?:or |and )?| or | *\| *", sentence)]
    is_list = all(_NAME.fullmatch(part) and len(part.split()) <= 6 for part in parts)
    return list(dict.fromkeys(parts)) if is_list else []


def agent_names(*texts: str) -> list[str]:
    """From the first of the texts that lists any."""
    for text in texts:
        for pattern in _LABELLED:
            if names := pattern.findall(text):
                return list(dict.fromkeys(name.strip() for name in names))
        for heading in islice(_HEADING.finditer(text), _MOST_SENTENCES):
            if names := _under(text[heading.end() :]):
                return names
    return []


def values_of(field: str, text: str) -> list[str]:
    """What follows the field's name, as in `"order_id": "A7"` or `order A7`. The latest comes first."""
    words = spaced(field).split()
    if not words:
        return []
    whole = "[ _-]?".join(words)
    value = rf"[\"'](\w[\w -]{{0,63}})[\"']|({_TOKEN})(?![\w/-]|[.:@][\w/])"
    given = re.findall(rf"\b{whole}[\"']? ?[:=] ?(?:{value})", text, re.IGNORECASE)
    found = [quoted or bare for quoted, bare in reversed(given)]
    found += re.findall(rf"\b{words[0]}s? (?:id |number |no\.? )?#?((?=[\w-]*\d){_TOKEN})", text, re.IGNORECASE)
    return [one for one in dict.fromkeys(found) if not _PLACEHOLDER.fullmatch(one)]


def codes(text: str) -> list[str]:
    """Words with a digit in them, which may be ids."""
    return list(dict.fromkeys(_CODE.findall(text)))


def proper_names(text: str, in_capitals: bool) -> list[str]:
    if in_capitals:
        return re.findall(r"\b[A-Z]{2,5}\b", text)
    return re.findall(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)?\b", text)


def numbers(text: str) -> list[float]:
    return [float(found) if "." in found else int(found) for found in dict.fromkeys(_NUMBER.findall(text))]


def files(text: str) -> list[str]:
    """Only relative paths that stay below where they start, and that hide nothing."""
    return [name for name in dict.fromkeys(_FILE.findall(text)) if not _NOT_A_FILE.fullmatch(name)]


def _lists(text: str) -> Iterator[list[str]]:
    for found in islice(_LIST.finditer(text), _MOST_SENTENCES):
        options = items(found["list"])
        if len(options) > 1 or (options and re.search(r"[:\[]", found[0])):
            yield options


def _under(text: str) -> list[str]:
    """The names that follow a heading: in its line, as the keys of a map, or one in each line."""
    first, *lines = text.split("\n")
    if text.lstrip().startswith("{"):
        return re.findall(r"[{,] ?[\"']([\w -]+)[\"']: ", text.lstrip().partition("\n")[0])
    if first.strip():
        return items(first)
    names: list[str] = []
    indent = None
    for line in lines:
        if not line.strip():
            if names:
                break
            continue
        depth = len(line) - len(line.lstrip())
        indent = depth if indent is None else indent
        entry = _ENTRY.match(line)
        if depth <= indent and entry and len(entry["name"].split()) <= 4:
            names.append(entry["name"])
        elif not names:
            break
    return names
