"""The models whose providers' ways are known, by the names that those providers give them."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Version = tuple[int, int]

_GPT = re.compile(r"(?:chat)?gpt-(?P<major>[3-9])(?:\.?(?P<minor>\d))?(?P<family>[o-][\w.-]*)?")
_O_SERIES = re.compile(r"(?:o[134]|codex-mini)(?:-[\w.-]+)?")
_RELEASE = r"(?:-\d{8}|-latest|-v\d)*"
_CLAUDE = re.compile(r"claude-(?P<family>[a-z]+)-(?P<major>\d)(?:-(?P<minor>\d\d?))?" + _RELEASE)
_CLAUDE_3 = re.compile(r"claude-(?P<major>\d)(?:-(?P<minor>\d))?-(?P<family>opus|sonnet|haiku)" + _RELEASE)
_ON_BEDROCK = re.compile(r"(?:arn:.*/)?(?:[a-z-]+\.)?anthropic\.(claude-.+?)(?:-v\d.*)?")
_GEMINI = re.compile(r"gemini-(?P<major>\d)(?:\.(?P<minor>\d))?-(?P<family>[\w.-]+)")
_GEMINI_ALIAS = re.compile(r"gemini-(?P<family>pro|flash|flash-lite)-latest")


class Model(NamedTuple):
    maker: Literal["openai", "anthropic", "google"]
    family: str
    """The name without its version: `gpt`, `gpto-mini`, `opus` or `flash-lite`. All of OpenAI's o-series is `o`."""
    version: Version
    """(0, 0) where the name does not tell."""


def makers_name(name: str) -> str:
    """Without what Bedrock, Vertex or Google's own API put around it, or fine-tuning."""
    if name.startswith("ft:"):
        return name.split(":")[1]
    if found := _ON_BEDROCK.fullmatch(name):
        return found[1]
    return name.removeprefix("models/").partition("@")[0]


@lru_cache(maxsize=256)
def known(name: str) -> Model | None:
    """None for another maker's model, and for a router's name or a local one: `openai/gpt-4o`, `gpt-4o:latest`."""
    name = makers_name(name)
    if _O_SERIES.fullmatch(name):
        return Model("openai", "o", (0, 0))
    if found := _GPT.fullmatch(name):
        return Model("openai", f"gpt{found['family'] or ''}", _version(found))
    if found := _CLAUDE.fullmatch(name) or _CLAUDE_3.fullmatch(name):
        return Model("anthropic", found["family"], _version(found))
    if found := _GEMINI.fullmatch(name):
        return Model("google", found["family"], _version(found))
    if found := _GEMINI_ALIAS.fullmatch(name):
        return Model("google", found["family"], (0, 0))
    return None


def _version(found: re.Match[str]) -> Version:
    return int(found["major"]), int(found["minor"] or 0)
