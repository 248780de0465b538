"""What a path says of a request: whose API it is for, in which protocol, and perhaps to which model."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from scrimmage.wire.protocols import Protocol, named

_PREFIX = re.compile(r"/((?P<provider>azure|vertex|bedrock|ollama|openrouter)|gemini(?=\.))(\.googleapis\.com)?(?=/|$)")
"""The gateway's variables put these providers' names before their own paths."""

_OWN_PATHS = {
    "azure": r"/openai/(deployments/|responses)",
    "vertex": r".*/(publishers|locations)/",
    "bedrock": r"/model/.+/(converse|invoke|count-tokens)",
    "openrouter": r"/api/v1/",
    "ollama": r"(/v1)?/api/(chat|generate|embed|embeddings|tags|show|ps|pull|version)$",
}

_NOT_CLAUDE = r"(?!([\w-]+\.)?(amazon|meta|mistral|cohere|ai21|stability|deepseek|openai|qwen|writer)\.)"
_ENDINGS = [
    (r"/api/chat", "ollama"),
    (r"/api/generate", "ollama.generate"),
    (r"/deployments/(?P<model>[^/]+)/chat/completions", "chat"),
    (r"/chat/completions", "chat"),
    (r"/responses", "responses"),
    (r"/messages", "messages"),
    (r":(generateContent|streamGenerateContent)", "gemini"),
    (r"/(anthropic|vertex)/models/(?!count-tokens)(?P<model>[^/]+):(rawPredict|streamRawPredict)", "messages"),
    (r"/model/(?P<model>.+)/converse(-stream)?", "converse"),
    (rf"/model/{_NOT_CLAUDE}(?P<model>.+)/invoke(-with-response-stream)?", "invoke"),
]
_MAX_LENGTH = 4096
"""Far more than any real path, and little enough for the patterns to be quick."""


class Route(NamedTuple):
    protocol: Protocol
    provider: str
    model: str | None
    """Where the path names it, which counts for more than the body."""


@lru_cache(maxsize=256)
def route_of(path: str) -> Route | None:
    """For a generation request. It goes by the path's end, since clients disagree on whether a base URL has /v1."""
    if "/threads/" in path or len(path) > _MAX_LENGTH:  # The Assistants API has /messages too.
        return None
    plain = unquote(path).removesuffix("/")
    for ending, name in _ENDINGS:
        found = re.search(f"{ending}$", plain)
        if found:
            provider = provider_at(path)
            protocol = named("openrouter" if (provider, name) == ("openrouter", "chat") else name)
            return Route(protocol, provider or protocol.PROVIDER, found.groupdict().get("model"))
    return None


def provider_at(path: str) -> str | None:
    """None where the path could be OpenAI's, Anthropic's or Google's own."""
    prefix = _PREFIX.match(path)
    if prefix and prefix["provider"]:
        return prefix["provider"]
    return next((provider for provider, own in _OWN_PATHS.items() if re.match(own, path[:_MAX_LENGTH])), None)


def without_prefix(path: str) -> str:
    prefix = _PREFIX.match(path)
    return path[prefix.end() :] if prefix else path
