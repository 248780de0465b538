"""What a run showed of its scenario, as stored in its result."""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

from msgspec import Struct

from scrimmage.spec import dump
from scrimmage.text.encoding import encode


class Gap(Struct, frozen=True, omit_defaults=True):
    """Something in the scenario that met nothing in the run."""

    key: str
    """Its name, which is the same in every case that has it. Empty for what only this run can speak of."""
    message: str
    excused: bool = False
    """Another run used it, or one that might have was left out."""


class Evidence(Struct, frozen=True):
    whole: bool = False
    """Whether the run went its own way to its end, so that it could have used anything."""
    met: list[str] = []
    """The keys of all that did meet something."""
    gaps: list[Gap] = []
    unexercised: str = ""
    """The gaps in one line."""


def key_of(kind: str, *parts: object) -> str:
    """A part of a scenario is named by what it says, since its place differs from case to case."""
    return f"{kind}:{crc32(encode(dump(parts))):08x}"


def step_keys(owner: str, entry: object, steps: int) -> list[str]:
    """The keys of the steps of one entry in a script."""
    key = key_of("script", owner, entry)
    return [f"{key}:{step}" for step in range(1, steps + 1)]


def restart_key(first_step_key: str) -> str:
    """Among a run's used keys, it says that one agent got an entry's first reply more than once."""
    return f"{first_step_key}:again"


def cassette_key(name: str) -> str:
    """A cassette is used when one run has played all of it."""
    return key_of("cassette", name)


def outside_key(name: str) -> str:
    """The same for a cassette's outside calls."""
    return key_of("outside", name)


def answer_keys(owner: str, answers: Sequence[object]) -> list[str]:
    """The keys of the answers of one address, or of one MCP tool."""
    key = key_of("answers", owner, answers)
    return [f"{key}:{place}" for place in range(1, len(answers) + 1)]


@lru_cache(maxsize=256)
def server_key(name: str) -> str:
    return key_of("server", name)


@lru_cache(maxsize=1024)
def mapping_key(kind: str, word: str) -> str:
    """The key of a pattern, a tool or a renamed event under `events`. The last matches in any letter case."""
    return key_of(kind, word.lower() if kind == "rename" else word)
