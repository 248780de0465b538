"""How alike a request and a recording are, and how they differ."""

from collections import Counter
from difflib import unified_diff
from itertools import islice

from scrimmage.history.secrets import Secrets
from scrimmage.models.digests import steady
from scrimmage.models.recordings import Question

_MOST_CHANGES = 20
_LINE_LENGTH = 300


def likeness(recorded: list[str], asked: list[str]) -> float:
    """The share of words in common, from 0 to 1."""
    if recorded == asked:
        return 1
    then = _words(recorded)
    now = _words(asked)
    total = then.total() + now.total()
    return 2 * (then & now).total() / total if total else 1


def outline(question: Question, system: list[str], secrets: Secrets) -> list[str]:
    """What counts as drift. The carried turn does not, since it came from the cassette."""
    tools = [f"tool: {name}" for name in question.tools]
    lines = [f"model: {question.model}", *tools, *system, *question.opening, *question.news]
    return [steady(secrets.redact_text(line)) for line in lines]


def diff(then: list[str], now: list[str]) -> str:
    below_the_heading = islice(unified_diff(then, now, n=0, lineterm=""), 2, None)
    changes = (line for line in below_the_heading if not line.startswith("@"))
    return "\n".join(f"  {line[0]} {line[1:][:_LINE_LENGTH]}" for line in islice(changes, _MOST_CHANGES))


def _words(lines: list[str]) -> Counter[str]:
    return Counter(word for line in lines for word in steady(line).split())
