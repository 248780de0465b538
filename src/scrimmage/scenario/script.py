"""What the model answers."""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, Literal

from msgspec import field

from scrimmage.history import TextMatcher
from scrimmage.spec import Context, Count, Invalid, Parse, Problems, PythonName, Spec
from scrimmage.spec.values import input_path
from scrimmage.text.words import listing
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
            yield Invalid("this reply says nothing", 'add say, call or calls; say: "" is an empty reply')
        if self.call and self.calls:
            yield Invalid("a reply has call or calls, not both", "move this call into calls", ["call"])
        if self.file and self.say is not None:
            yield Invalid("a reply has say or $file, not both", "remove one", ["say"])
        yield from file_problems(self.say, context, ("say",))
        yield from file_problems(self.args, context, ("args",))


class When(TextMatcher, frozen=True):
    """The requests that an entry is for: by their latest user text, and any of the further conditions."""

    user: TextMatcher | None = None
    """The conditions on the first user text."""
    tools: list[str] | None = None
    """Tools that the request must all offer. An empty list means that it offers none."""

    @property
    def latest(self) -> TextMatcher | None:
        """The conditions on the latest user text. None if it has only others."""
        matcher = TextMatcher(*(getattr(self, name) for name in TextMatcher.__struct_fields__))
        return None if self.has_further_conditions and matcher == TextMatcher() else matcher

    @property
    def has_further_conditions(self) -> bool:
        return self.user is not None or self.tools is not None

    def tools_mismatch(self, offered: Collection[str]) -> str | None:
        """Why a request with these tools does not fit, to follow "the request"; None if it does."""
        has = listing(list(offered)) or "no tools"
        if self.tools == [] and offered:
            return f"offers {has}"
        missing = [tool for tool in self.tools or () if tool not in offered]
        return f"does not offer {listing(missing)} (it offers {has})" if missing else None

    def __str__(self) -> str:
        return f"`when: {self.spelt}`"


class ScriptRule(Spec, frozen=True):
    """An entry of a script: when the model answers, and with what."""

    hints = {"in_order": "write in_order: true, and list the replies under steps"}

    when: When | None = None
    """What the latest user text must match. Its key `user` reads the first user text, and `tools` the tools offered."""
    sees: TextMatcher | None = None
    """What the request as a whole must match: its system prompt, its messages and its tools' results."""
    steps: list[str | ScriptStep] = []
    """The replies, one for each request of the conversation."""
    file: File | None = field(name="$file", default=None)
    """A file whose text answers every request."""
    python: PythonName | None = None
    """FILE.py:FUNCTION, from the prompt to a reply, or to None to leave it to the next entry."""
    improvise: bool = False
    """Leaves the reply to the improvising model, which tries to bring the team to its end."""
    times: Count | None = None
    """How many conversations it answers to their end. After that, the next entry answers."""
    optional: bool = False
    """If every entry is, a run with no model request gets a warning, and does not fail."""
    lane: Lane = "main"
    """Answers a coding agent's side calls or subagents instead of the agent itself."""
    in_order: bool = False
    """Gives its replies one for each request that fits, by count. For a framework that sends no history."""

    def problems(self, context: Context) -> Problems:
        given = {"steps": self.steps, "$file": self.file, "python": self.python, "improvise": self.improvise}
        answers = [key for key, value in given.items() if value]
        if not answers:
            yield Invalid("this entry has no answer", "add steps")
        elif len(answers) > 1:
            yield Invalid(f"an entry has {answers[0]} or {answers[1]}, not both", "remove one", [answers[1]])
        elif self.in_order and not self.steps:
            yield Invalid(
                f"in_order counts the replies under steps, and this entry has {answers[0]}", "remove it", ["in_order"]
            )


Script = list[str | ScriptRule]
"""A bare string answers every request."""


def is_optional(script: Script) -> bool:
    return bool(script) and all(isinstance(entry, ScriptRule) and entry.optional for entry in script)


def improvises(scripts: Mapping[str, Script]) -> bool:
    return any(isinstance(entry, ScriptRule) and entry.improvise for script in scripts.values() for entry in script)
