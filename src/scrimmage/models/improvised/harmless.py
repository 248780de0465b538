"""Values that do no harm, for the fields whose names or descriptions say that they will be run, opened or reached."""

import re
from collections.abc import Callable
from typing import NamedTuple

from scrimmage.models.improvised.verdicts import spaced


class Kind(NamedTuple):
    name: str
    fields: str
    """How the names of such fields end."""
    described: str
    """What the description of one says, where its name is as vague as `input`."""
    values: Callable[[str, str], list[str]]
    """From a made-up word and the marks to carry, in the spellings that a schema may want."""


def _fixed(*values: str) -> Callable[[str, str], list[str]]:
    return lambda word, marks: list(values)


_MOMENTS = ("2024-01-15T10:00:00Z", "2024-01-16T10:00:00Z", "2024-01-17T10:00:00Z")
_KINDS = [
    Kind(
        "sql",
        "sql( ?query| statement)?",
        r"\bsql(ite)?\b|\bpostgres|\bmysql",
        lambda word, marks: [f"SELECT '{marks}'", "SELECT 1"],
    ),
    Kind(
        "command",
        "commands?( line| name)?|cmds?|shell|bash|argv|executable|binary|program name",
        r"\b(shell|bash|terminal)\b|\bcommands? to (run|execute)|\b(run|execute)s? (\w+ ){0,2}commands?",
        lambda word, marks: [f"echo {marks}", "echo"],
    ),
    Kind(
        "javascript",
        "javascript( code)?|js( code)?",
        r"\b(javascript|typescript|node ?js)\b",
        lambda word, marks: [f'console.log("{marks}")'],
    ),
    Kind(
        "code",
        "^code|(python|source) code|script|snippet|program|python",
        r"\bpython\b|\brepl\b|\b(run|execute)s? (\w+ ){0,2}code\b|\bcode to (run|execute)",
        lambda word, marks: [f'print("{marks}")', "print(1)"],
    ),
    Kind("sum", "expression|expr|formula|equation", r"\bmath|\barithmetic|\bcalculat", _fixed("1 + 2")),
    Kind(
        "url",
        "urls?|uris?|links?|href|endpoint|website|webhook|site",
        r"\burls?\b",
        lambda word, marks: [f"https://example.com/{word}", "https://example.com/"],
    ),
    Kind(
        "mail",
        "e ?mails?( address(es)?)?|^b?cc|^to|recipients?|sender",
        r"\be ?mail address",
        lambda word, marks: [f"{word}@example.com", "ann@example.com"],
    ),
    Kind("ip", "ip( address| addr)?|ipv4", r"\bip address", _fixed("192.0.2.1", "192.0.2.2")),
    Kind("host", "host( ?name)?s?|domain( name)?|server", r"\bhost ?name", _fixed("example.com", "example.org")),
    Kind(
        "phone",
        "(tele)?phone( number)?|mobile( number)?|tel|fax|(to|from) number",
        r"\bphone number",
        _fixed("+12025550100", "202-555-0100", "2025550100", "(202) 555-0100", "+1-202-555-0100"),
    ),
    Kind("folder", "dir(ectory)?( path| name)?|folder( path| name)?|cwd|workdir|root", r"\bdirectory", _fixed(".")),
    Kind("file", "paths?|files?( ?names?| ?paths?)?", r"\bfile ?(path|name)|\bpath\b", lambda word, _: [f"{word}.txt"]),
    Kind("pattern", "pattern|glob|regexp?", r"\bglob\b|\bregular expression", lambda word, marks: [word]),
    Kind("moment", "date ?time|timestamp|(start|end) time|\\w+ at", r"\biso 8601", _fixed(*_MOMENTS)),
    Kind("date", "dates?|day|deadline|birthday|dob", r"\byyyy mm dd\b", _fixed(*(one[:10] for one in _MOMENTS))),
    Kind("time", "time", r"\bhh mm\b", _fixed("10:00", "11:00")),
    Kind("zone", "time ?zone|tz", r"\btime ?zone", _fixed("UTC")),
    Kind("currency", "currency( code)?", r"\bcurrency code", _fixed("USD", "EUR")),
    Kind("json", "json( string)?", r"\bjson (string|encoded)", _fixed("{}")),
]
ORDERED = ("moment", "date", "time")
"""The kinds of which a second field takes a later value, since the two may be a start and an end."""
RUNS = ("sql", "command", "javascript", "code")
"""The kinds whose values are carried out."""

_VAGUE = re.compile(
    r"[a-z]?|(?:tool )?input|query|text|question|statement|arg ?\d*|args|value|"
    r"target|source|destination|src|dst|dest|address|line"
)


def kind_of(field: str, description: str, tool: str) -> Kind | None:
    """`tool` is the name and the description of what the field belongs to."""
    name = spaced(field)
    named = next((kind for kind in _KINDS if re.search(rf"\b(?:{kind.fields})$", name)), None)
    if named and named.name not in ("code", "file"):
        return named
    if not (named or _VAGUE.fullmatch(name)):
        return _KINDS_BY_NAME["date"] if "yyyy-mm-dd" in description.lower() else None
    among = _KINDS
    if named:
        among = [_KINDS_BY_NAME[name] for name in (RUNS if named.name == "code" else ("file", "folder"))]
    if name in ("query", "q", "text", "question", "statement"):  # Its tool's description speaks of much that it is not.
        among = [_KINDS_BY_NAME[name] for name in (*RUNS, "sum")]
    for text in (description, tool):
        for kind in among:
            if re.search(kind.described, spaced(text)):
                return kind
    return named


_KINDS_BY_NAME = {kind.name: kind for kind in _KINDS}
