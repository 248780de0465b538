"""Where a model's replies come from."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from scrimmage.scenario.environment import VariableName
from scrimmage.spec import Context, Count, Invalid, Parse, Spec

Provider = Literal["openai", "anthropic", "google", "azure", "vertex", "bedrock", "ollama", "openrouter"]


def _url(text: str, context: Context) -> str:
    try:
        parts = urlsplit(text)
        if "${" in text or (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
            return text.rstrip("/")
    except ValueError:
        pass
    raise Invalid(f'"{text}" is not a URL', "start it with http:// or https://")


Url = Annotated[str, Parse(_url, {"type": "string"})]


class Upstream(Spec, frozen=True):
    """Where one provider's requests go."""

    shorthand = "url"

    url: Url | None = None
    """The base URL, as that provider's own client takes it."""
    key: VariableName | None = None
    """The variable, in your own environment, that holds the key."""


class Models(Spec, frozen=True):
    """Where replies come from."""

    shorthand = "mode"

    mode: Literal["script", "live", "record", "replay", "direct", "improvise"] = "script"
    cassette: str | None = None
    """The file that `record` writes and `replay` reads. By default, cassettes/TEST_ID.json."""
    openai: Upstream = Upstream()
    anthropic: Upstream = Upstream()
    google: Upstream = Upstream()
    azure: Upstream = Upstream()
    vertex: Upstream = Upstream()
    bedrock: Upstream = Upstream()
    ollama: Upstream = Upstream()
    openrouter: Upstream = Upstream()
    providers: list[Provider] | None = None
    """The providers that the team uses. It gets all of their variables, and those of no other."""
    aliases: dict[str, str] = {}
    """The model that a name of your own stands for, such as an Azure deployment's. Its rules and prices then apply."""
    lenient: bool = False
    """Answers a request that its provider would refuse, and only warns."""
    context_window: Count | None = None
    """In tokens, for every model. A longer request is refused as its provider would."""
    cut_at_max_tokens: bool = False
    """Cuts a scripted reply that is longer than the request's token limit, as a model's would be."""

    allow_tools: list[str] = []
    """Globs for the tools that an improvising model may call even where there is no sandbox."""

    @property
    def is_live(self) -> bool:
        return self.mode in ("live", "record")
