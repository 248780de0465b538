"""Answers that are one name, one word, one number, a list or a block of code."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from scrimmage.models.improvised.formats.format import Shape, record
from scrimmage.models.improvised.mentions import agent_names, items, listed, sentences
from scrimmage.models.improvised.verdicts import means_the_end, verdict_words

_WHO_IS_NEXT = re.compile(
    r"\b(?:select|choose|pick|decide|determine|name of|respond with|reply with)\b[^.\n]{0,40}"
    r"\b(?:next (?:role|speaker|agent|worker|participant)|(?:speak|act|go)s? next|takes? the next turn)"
    r"|\bwho (?:should|will|must) (?:speak|act|go) next|\bspeaker'?s name\b",
    re.IGNORECASE,
)
_MANAGING = re.compile(r"\b(?:manag|supervis|coordinat|lead|oversee)\w*[^.:\n]{0,60}: *(.+)", re.IGNORECASE)
_OPTION = r"""(?:["'`][\w -]{1,30}["'`]|\*\*\w+\*\*|\b[A-Z][A-Z_]+\b|\b(?i:yes|no|true|false)\b)"""
_OPTIONS = rf"{_OPTION}(?:(?:(?:,| or) {_OPTION})*,? or {_OPTION}|(?:/{_OPTION})+)"
_REPLYING = r"(?i:\b(?:reply|respond|answer|say|return|output|classify|categori[sz]e|label|give|provide)\b)"
_A_OR_B = re.compile(rf"{_REPLYING}[^.\n]{{0,60}}?(?P<options>{_OPTIONS})")
_ONE_OF = re.compile(rf"(?:{_REPLYING}|(?i:\b(?:select|choose|pick)\b))[^.\n]{{0,60}}\b(?:one of|one word)\b.*")
_IN_A_LONGER_TEXT = re.compile(r"\b(?:end|conclude|finish|prefix|begin|start|include|if you)\b", re.IGNORECASE)
_A_NUMBER = re.compile(
    rf"{_REPLYING}[^.\n]{{0,30}}\b(?:(?:only|just) (?:with )?(?:an?|the|one)|a single) "
    r"(?:\w+ )?(?:number|integer|score)\b"
)
_LISTS: dict[str, Callable[[list[str]], str]] = {
    r"comma[ -]separated|separated by commas": ", ".join,
    r"numbered list": lambda lines: "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1)),
    r"(?:bullet(?:ed)?|markdown) list": lambda lines: "\n".join(f"- {line}" for line in lines),
    r"one (?:\w+ )?per line|separated by new ?lines|each on (?:a new|its own|a separate) line": "\n".join,
}
_COUNT = re.compile(r"\b(?:exactly|list|give|generate|write|provide|suggest|name) (?:me )?([2-9])\b", re.IGNORECASE)
_A_BLOCK = re.compile(
    r"\b(?:write|reply|respond|return|output|provide|suggest|put|contain)\w*\b[^.\n]{0,80}?"
    r"(?:```(python|bash|sh|sql)\b|\b(python|bash|sh|sql) (?:code|coding) ?block)",
    re.IGNORECASE,
)


def speaker(text: str) -> Shape | None:
    asked = _WHO_IS_NEXT.search(text)
    if asked is None:
        return None
    names = listed(text[asked.start() :]) or agent_names(text) or _managed(text)
    endings = [word for word in verdict_words(text) if means_the_end(word) and word not in names]
    return Shape("speaker", {"enum": names + endings}) if names else None


def _managed(text: str) -> list[str]:
    found = _MANAGING.search(text)
    return items(found[1]) if found else []


def choice(text: str) -> Shape | None:
    for asked in _A_OR_B.finditer(text):
        sentence = re.split(r"[.\n]", text[max(asked.start() - 200, 0) : asked.start()])[-1] + asked[0]
        if not _IN_A_LONGER_TEXT.search(sentence):
            return Shape("choice", {"enum": items(asked["options"].replace("**", "").replace("/", "|"))})
    for asked in _ONE_OF.finditer(text):
        options = listed(asked[0]) or items(asked[0].partition(":")[2])
        if len(options) > 1 and all(len(option.split()) < 3 for option in options):
            return Shape("choice", {"enum": options})
    return None


def number(text: str) -> Shape | None:
    if not _A_NUMBER.search(text):
        return None
    return Shape("number", record({"score": {"type": "integer", "description": text}}), _only_value)


def listing(text: str) -> Shape | None:
    for wording, write in _LISTS.items():
        if re.search(wording, text, re.IGNORECASE):
            count = _COUNT.search(text)
            is_numeric = any(re.search(r"\b(numbers|indices|indexes)\b", one) for one in sentences(text, wording))
            entry = {"type": "integer" if is_numeric else "string"}
            schema = {"type": "array", "items": entry, "minItems": int(count[1]) if count else 2, "uniqueItems": True}
            return Shape("list", schema, partial(_listed, write))
    return None


def code_block(text: str) -> Shape | None:
    asked = _A_BLOCK.search(text)
    if asked is None:
        return None
    language = (asked[1] or asked[2]).lower()
    field = {"sh": "command"}.get(language, language)
    return Shape("block", record({field: {"type": "string"}}), lambda value: f"```{language}\n{value[field]}\n```")


def _listed(write: Callable[[list[str]], str], entries: list[Any]) -> str:
    return write(list(map(str, entries)))


def _only_value(value: dict[str, Any]) -> str:
    return "".join(map(str, value.values()))
