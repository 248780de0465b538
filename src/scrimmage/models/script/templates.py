"""A script's step, with its variables and files filled in."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from scrimmage.models.source import Unanswerable
from scrimmage.scenario.environment import expand
from scrimmage.scenario.script import ScriptStep, Tokens, ToolUse, WebPage
from scrimmage.text.decoding import decode_text
from scrimmage.wire.model import Page, Stop
from scrimmage.wire.reading import arguments
from scrimmage.wire.writing import REFUSAL, json_text

MAX_FILE_BYTES = 16 * 2**20


class Use(NamedTuple):
    """A call of a tool, by the script's name for it."""

    name: str
    args: Any
    returns: str | list[Page] | None = None


class Speech(Struct, frozen=True):
    """What the model says in one step."""

    text: str
    calls: list[Use] = []
    thinking: str = ""
    usage: Tokens = Tokens()
    characters: int = 0
    structured: dict[str, Any] | None = None
    """The map that `text` spells, if it does."""
    stop: Stop | None = None


class Templates:
    def __init__(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._folder = folder
        self._variables = variables

    def values(self, names: Iterable[str]) -> tuple[str | None, ...]:
        """What these variables hold now. The scenario's steps change some, such as `ITEM`, as the run goes on."""
        return tuple(map(self._variables.get, names))

    def speech(self, step: ScriptStep, groups: dict[str, str]) -> Speech:
        return self._speech(step, {} if step.literal else ChainMap(groups, dict(self._variables)))

    def literal_speech(self, step: ScriptStep) -> Speech:
        """For what a function returns, in which `${name}` is only text."""
        return self._speech(step, {})

    def _speech(self, step: ScriptStep, variables: Mapping[str, str]) -> Speech:
        if step.file:
            said = self._read(step.file, variables)
        else:
            said = self.fill(step.say, variables)
        if said is None and step.stop == "refusal":
            said = REFUSAL
        text = "" if said is None else json_text(said)
        uses = [ToolUse(step.call, step.args, step.returns)] if step.call else step.calls
        calls = [self._use(use, variables) for use in uses]
        thinking = expand(step.thinking, variables)
        characters = len(text) + len(thinking) + sum(len(use.name) + len(json_text(use.args)) for use in calls)
        structured = said if isinstance(said, dict) else None
        return Speech(text, calls, thinking, step.usage or Tokens(), characters, structured, step.stop)

    def _use(self, use: ToolUse, variables: Mapping[str, str]) -> Use:
        name = expand(use.call, variables)
        args = arguments(self.fill(use.args, variables))
        if isinstance(use.returns, list):
            return Use(name, args, [_page(page, variables) for page in use.returns])
        return Use(name, args, expand(use.returns, variables))

    def fill(self, value: Any, variables: Mapping[str, str]) -> Any:
        match value:
            case {"$file": name} if len(value) == 1:
                return self._read(str(name), variables)
            case dict():
                return {expand(key, variables): self.fill(item, variables) for key, item in value.items()}
            case list():
                return [self.fill(item, variables) for item in value]
        return expand(value, variables)

    def read_bytes(self, template: str, variables: Mapping[str, str], limit: int = MAX_FILE_BYTES) -> bytes:
        name: str = expand(template, variables)
        try:
            path = (self._folder / name).resolve()
            # The team chooses what a regex group captures, and must not choose which of your files it is sent.
            if name != template and not path.is_relative_to(self._folder.resolve()):
                raise Unanswerable(f"$file {template} became {name}, which is outside the scenario's folder")
            if path.stat().st_size > limit or not path.is_file():
                raise Unanswerable(f"$file {name} is not a file of at most {limit >> 20} MiB")
            return path.read_bytes()
        except (OSError, ValueError, RuntimeError) as error:
            raise Unanswerable(f"cannot read $file {name}: {getattr(error, 'strerror', None) or error}") from None

    def _read(self, template: str, variables: Mapping[str, str]) -> str:
        try:
            return decode_text(self.read_bytes(template, variables))
        except UnicodeDecodeError as error:
            raise Unanswerable(f"cannot read $file {expand(template, variables)}: {error}") from None


def _page(page: WebPage, variables: Mapping[str, str]) -> Page:
    return Page(expand(page.url, variables), expand(page.title or page.url, variables))
