"""Gives each request a site, which names it in every run whatever the order of arrival."""

import re
from collections import Counter
from functools import lru_cache
from hashlib import blake2b
from itertools import takewhile

from msgspec import Struct, field

from scrimmage.history.marks import unmarked
from scrimmage.models.improvised.prose import marks_of
from scrimmage.text import volatile
from scrimmage.wire.model import Prompt
from scrimmage.wire.writing import json_text

MOST_REPEATS = 3
"""How often one request gets the same reply. A team may be asking until it gets another."""

_MOMENTS = (
    volatile.ISO_DATE,
    volatile.SLASHED_DATE,
    volatile.SPELT_DATE,
    volatile.TIME_OF_DAY,
    volatile.UNIX_MOMENT,
    volatile.UUID,
    volatile.MEMORY_ADDRESS,
    r"\b(?:call|toolu|tooluse)_\w+",
)
_IN_A_RETRY = volatile.any_of(*_MOMENTS)
_IN_ANOTHER_RUN = volatile.any_of(
    *_MOMENTS,
    volatile.RUN_FOLDER,
    volatile.FOLDER,
    volatile.hex_id(8),
    volatile.REDACTION,
    r"\b\d\d?:\d\d(?: ?[AP]M)?",
    r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b",
    r"(?<=127\.0\.0\.1:)\d+|(?<=localhost:)\d+",
)


class Conversation(Struct, eq=False):
    name: str
    agent: str
    lines: frozenset[str]
    """Of its opening, as they are in every run."""
    marks: set[str]
    length: int
    """Of its opening, in texts."""
    role: str
    """Conversations have the same one if their openings differ only in numbers and in what the model invented."""
    moves: list[str] = []
    """One for each of its sites."""
    uses: Counter[str] = field(default_factory=Counter)
    """How often it has called each tool. An answer counts as a call of the empty name."""

    def site(self, number: int) -> str:
        return f"{self.name}#{number}"


class Conversations:
    def __init__(self) -> None:
        self._by_name: dict[str, Conversation] = {}

    def of(self, agent: str, prompt: Prompt) -> Conversation:
        texts = _opening(prompt)
        opening = "\n".join(texts)
        lines = _steady_lines(opening)
        name = f"{agent}-{_digest(*sorted(lines))}"
        if name not in self._by_name:
            marks = marks_of(opening)
            given = [line for line in opening.splitlines() if not marks_of(line)]
            role = _digest(agent, *sorted({re.sub(r"\d+", "", line) for line in _steady_lines("\n".join(given))}))
            fresh = Conversation(name, agent, lines, marks, len(texts), role)
            self._by_name[name] = self._continued_by(fresh) or fresh
        return self._by_name[name]

    def _continued_by(self, later: Conversation) -> Conversation | None:
        """Some frameworks keep no replies as such. They add all that was said since to the user's texts."""
        own = [one for one in self._by_name.values() if one.agent == later.agent and one.marks <= later.marks]
        earlier = [one for one in own if one.marks < later.marks or one.length < later.length]
        fitting = [one for one in earlier if _has_grown(one.lines, later.lines)]
        return max(fitting, key=lambda one: (len(one.lines), one.name), default=None)


def request_key(agent: str, prompt: Prompt) -> str:
    """The same for a request that is sent again, as after a failure or a restart."""
    parts = [agent, prompt.system, json_text([prompt.schema, prompt.must_call, [tool.name for tool in prompt.tools]])]
    for message in prompt.messages:
        parts += [message.role, message.text, *(call.name + json_text(call.args) for call in message.calls)]
    return _digest(*map(_timeless, parts), size=12)


def _opening(prompt: Prompt) -> list[str]:
    """All that comes before the first reply."""
    before = takewhile(lambda message: message.role != "assistant", prompt.messages)
    said = [message.text for message in before if message.role == "user"]
    return [prompt.system, *(said or [message.text for message in prompt.messages[:1]])]


@lru_cache(maxsize=256)
def _steady_lines(text: str) -> frozenset[str]:
    lines = _IN_ANOTHER_RUN.sub(" ", unmarked(text)).replace("\\n", "\n").splitlines()
    return frozenset(" ".join(re.findall(r"\w+", line)) for line in lines) - {""}


def _has_grown(earlier: frozenset[str], later: frozenset[str]) -> bool:
    """One line may have been written on, as a prompt's closing `Thought:` is."""
    lost = earlier - later
    return len(lost) <= 1 and all(any(new.startswith(line) for new in later - earlier) for line in lost)


@lru_cache(maxsize=512)
def _timeless(text: str) -> str:
    return _IN_A_RETRY.sub("", text)


def _digest(*parts: str, size: int = 4) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=size).hexdigest()
