"""Which words and values mean that the work is finished or approved."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

_FINISHED = re.compile(
    r"\b(finish(ed)?|final|end|done|terminate|stop|exit|quit|complete(d)?|resolved|respond|response|answer|reply|conclude)\b"
)
_APPROVED = re.compile(
    r"\b(approved?|accept(ed|able)?|pass(ed|es)?|success(ful)?|ok(ay)?|yes|true|good|valid|correct|satisf\w+|lgtm|safe|"
    r"sufficient|enough|relevant|ready|grounded|useful|helpful|verified|allow(ed)?|progress|agreed?|confirm(ed)?|"
    r"consensus|supported|excellent|ship|publish)\b"
)
_GOES_ON = re.compile(
    r"\b(needs?|requires?|continue|more|again|retry|revis\w+|rework|redo|reject\w*|fail\w*|errors?|loop|stuck|"
    r"clarif\w+|escalat\w+|block\w*|flag\w*|violat\w+|unsafe|harmful|missing|issues?|problems?|follow ?up|replan|"
    r"tripwire|malicious|jailbreak|hallucinat\w+|off topic|changes|improve\w*|incomplete|invalid|no|false)\b"
)
_NEGATION = re.compile(r"\b(not|no|non|never|without)\b ")
_READS = re.compile(r"\b(view|read|get|list|show|search|status|info)\b")

_WORD = r"(?P<word>[A-Z][A-Z_]{1,24}(?: [A-Z][A-Z_]+){0,2})(?![\w-])"
_SAYING = (
    r"\b(?:say(?:s|ing)?|repl(?:y|ies|ying)|respond(?:ing)?|answer|write|output|return|type|end|finish|conclude|"
    r"prefix|use|include|append|add|word|keyword|phrase)\b"
)
_TOLD = re.compile(rf"(?i:{_SAYING})[^.\n]{{0,50}}?(?<![\w-]){_WORD}")
_QUOTED = re.compile(rf"(?i:{_SAYING})(?: \w+){{0,4}}:? [\"'`](?P<word>[\w<\[][\w <>\[\]!-]{{1,30}})[.]?[\"'`]")
_CAPITALS = re.compile(rf"(?<![\w-]){_WORD}")
_EMPHASIS = re.compile(r"(?:ONLY|MUST|NOT|NO|ALWAYS|NEVER|ALL|YOUR?|THE|MORE|NEED|DO|BEST|VALID|CORRECT|ANSWER)\b.*")
_A_LABEL = re.compile(r"(answer|reply|respond|response|final|yes|no|true|false|here)$")
_READ_ON = 150

USUAL_STOP_WORDS = ("TERMINATE", "APPROVE", "DONE")


def spaced(name: str) -> str:
    """isDone and IS_DONE give `is done`."""
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def leaning(name: Any) -> int:
    """2 if it means finished, 1 if approved, -1 if the work goes on, and 0 if it tells nothing."""
    words = spaced(str(name))
    plain = _NEGATION.sub("", words)
    if _GOES_ON.search(plain):
        found = -1
    elif _FINISHED.search(plain):
        found = 2
    else:
        found = int(bool(_APPROVED.search(plain)))
    if plain != words:
        return 1 if found < 0 else -1
    return found


def means_the_end(option: Any) -> bool:
    """Among the names of agents, where `final_editor` does not."""
    return bool(re.fullmatch(rf"(?:{_FINISHED.pattern} ?)+|none|nobody", spaced(str(option))))


def best_first(values: Sequence[Any], question: str = "") -> list[Any]:
    """`question` is the name of what they answer. To `needs_more`, the best answer is no."""
    is_reversed = leaning(question) < 0
    spelt = {str(value).lower() for value in values}

    def rank(value: Any) -> tuple[int, bool]:
        lean = 3 if means_the_end(value) and str(value).lower() != "none" else leaning(value)
        if re.sub("^(un|in|ir|dis)", "", str(value).lower()) in spelt - {str(value).lower()}:
            lean = -1
        if is_reversed and str(value).lower() in ("yes", "no", "true", "false"):
            lean = -lean
        return -lean, not _READS.search(spaced(str(value)))

    return sorted(values, key=rank)


@lru_cache(maxsize=64)
def verdict_words(instructions: str) -> list[str]:
    """The words that a prompt tells the model to say when it is content, or when it is not. The best come first."""
    instructions = re.sub(r"\becho \w+", "", instructions)  # That is a command, and not a word to say.
    words = [found["word"] for found in _QUOTED.finditer(instructions)]
    for found in _TOLD.finditer(instructions):
        sentence = re.split(r"[.\n]", instructions[found.start("word") : found.end() + _READ_ON], maxsplit=1)[0]
        words += [one["word"] for one in _CAPITALS.finditer(sentence) if not _EMPHASIS.fullmatch(one["word"])]
    words = [word for word in words if not re.fullmatch(r"[a-z]+(_[a-z]+)+", word)]  # The name of a tool or a field.
    return best_first([word for word in dict.fromkeys(words) if leaning(word) and not _A_LABEL.search(spaced(word))])
