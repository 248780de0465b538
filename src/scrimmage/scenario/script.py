"""What the model answers."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from msgspec import field

from scrimmage.history import TextMatcher
from scrimmage.spec import Context, Count, Invalid, Parse, Problems, PythonName, Spec
from scrimmage.spec.values import input_path
from scrimmage.wire.model import Stop

Lane = Literal["main", "side", "subagent"]


def _file(text: str, context: Context) -> str:
    if "${" not in text:  # A templated path is known only when a request arrives.
        input_path(text, context)
        if context.folder and (context.folder / text).is_dir():
            raise Invalid(f"{text} is a folder", "name a file in it")
    return text


File = Annotated[str, Parse(_file, {"type": "string"})]


def file_problems(value: Any, context: Context, at: tuple[str | int, ...]) -> Iterator[Invalid]:
    """Checks each `{$file: PATH}` inside free-form data."""
    if isinstance(value, dict) and value.keys() == {"$file"}:
        try:
            _file(str(value["$file"]), context)
        except Invalid as invalid:
            yield Invalid(invalid.message, invalid.fix, (*at, "$file"))
    elif isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for key, item in items:
            yield from file_problems(item, context, (*at, key))


class Tokens(Spec, frozen=True):
    """What a reply reports as used. What is left out is estimated, at four bytes a token."""

    input_tokens: int | None = None
    """Cached ones included."""
    output_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    """Those of the input that are written to the provider's cache."""
    prompt_tokens: int | None = None
    """Chat Completions' name for input_tokens."""
    completion_tokens: int | None = None
    """Chat Completions' name for output_tokens."""

    @property
    def given(self) -> int | None:
        return self.prompt_tokens if self.input_tokens is None else self.input_tokens

    @property
    def written(self) -> int | None:
        return self.completion_tokens if self.output_tokens is None else self.output_tokens

    def problems(self, context: Context) -> Problems:
        for key, other in (("input_tokens", "prompt_tokens"), ("output_tokens", "completion_tokens")):
            if getattr(self, key) is not None and getattr(self, other) is not None:
                yield Invalid(f"{other} is another name for {key}", "remove one", [other])
        for key in self.__struct_fields__:
            if not 0 <= (getattr(self, key) or 0) < 2**53:
                yield Invalid(f"{getattr(self, key)} is not a number of tokens", "count from 0", [key])


class WebPage(Spec, frozen=True):
    """What a hosted search found, for the reply to cite."""

    shorthand = "url"

    url: str
    title: str = ""


class ToolUse(Spec, frozen=True):
    """One of several tool calls in a reply."""

    shorthand = "call"

    call: str
    args: dict[str, Any] | str = {}
    returns: str | list[WebPage] | None = None
    """For a tool that the provider runs: the pages that it finds, or its output."""

    def problems(self, context: Context) -> Problems:
        yield from file_problems(self.args, context, ("args",))


class ScriptStep(Spec, frozen=True):
    """One reply of the model."""

    say: str | dict[str, Any] | list[Any] | None = None
    """Its text. A map or a list is sent as JSON."""
    file: File | None = field(name="$file", default=None)
    """A file that holds its text."""
    call: str | None = None
    """A tool that it calls."""
    args: dict[str, Any] | str = {}
    """That tool's arguments. Text is sent as it is."""
    returns: str | list[WebPage] | None = None
    """For a tool that the provider runs: the pages that it finds, or its output."""
    calls: list[ToolUse] = []
    """Tools that it calls in parallel."""
    thinking: str = ""
    usage: Tokens | None = None
    stop: Stop | None = None
    """Why it ends early: at the token limit, because the model declines, or because a filter blocks it."""
    literal: bool = False
    """`${name}` in it is only text."""

    def problems(self, context: Context) -> Problems:
        if self.args and self.call is None:
            yield Invalid("these args belong to no tool", "add call", ["args"])
        elif self.returns is not None and self.call is None:
            yield Invalid("no tool is called that could return this", "write it beside its call", ["returns"])
        elif self.say is None and not (self.file or self.call or self.calls or self.thinking or self.stop):
            yield Invalid("this step says nothing", 'add say, call or calls; say: "" is an empty reply')
        if self.call and self.calls:
            yield Invalid("a step has call or calls, not both", "move this call into calls", ["call"])
        if self.file and self.say is not None:
            yield Invalid("a step has say or $file, not both", "remove one", ["say"])
        yield from file_problems(self.say, context, ("say",))
        yield from file_problems(self.args, context, ("args",))


class ScriptRule(Spec, frozen=True):
    """When the model answers, and with what."""

    when: TextMatcher | None = None
    """What the latest user text must match."""
    sees: TextMatcher | None = None
    """What the request as a whole must match: its system prompt, its messages and its tools' results."""
    steps: list[str | ScriptStep] = []
    """The replies, one for each request of the conversation."""
    file: File | None = field(name="$file", default=None)
    """A file whose text answers every request."""
    python: PythonName | None = None
    """FILE.py:FUNCTION, from the prompt to a step, or to None to leave it to the next rule."""
    improvise: bool = False
    """Leaves the reply to the improvising model, which tries to bring the team to its end."""
    times: Count | None = None
    """Retires the rule after it has answered this many conversations whole."""
    optional: bool = False
    """If every rule is, a run with no model request gets a warning, and does not fail."""
    lane: Lane = "main"
    """Answers a coding agent's side calls or subagents instead of the agent itself."""

    def problems(self, context: Context) -> Problems:
        given = {"steps": self.steps, "$file": self.file, "python": self.python, "improvise": self.improvise}
        answers = [key for key, value in given.items() if value]
        if not answers:
            yield Invalid("this rule has no answer", "add steps")
        elif len(answers) > 1:
            yield Invalid(f"a rule has {answers[0]} or {answers[1]}, not both", "remove one", [answers[1]])


Script = list[str | ScriptRule]
"""A bare string answers every request."""


def is_optional(script: Script) -> bool:
    return bool(script) and all(isinstance(entry, ScriptRule) and entry.optional for entry in script)


def improvises(scripts: Mapping[str, Script]) -> bool:
    return any(isinstance(entry, ScriptRule) and entry.improvise for script in scripts.values() for entry in script)
