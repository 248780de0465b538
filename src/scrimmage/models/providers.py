"""Where the gateway finds each real provider, and its key."""

import os
import re
from typing import NamedTuple

from scrimmage.scenario.environment import expand
from scrimmage.scenario.models import Models, Upstream


class _Provider(NamedTuple):
    url: str
    """Empty where each customer has its own."""
    url_variable: str
    key_variables: tuple[str, ...]
    key_header: str = "authorization"


PROVIDERS = {
    "openai": _Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)),
    "anthropic": _Provider("https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",), "x-api-key"),
    "google": _Provider(
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "x-goog-api-key",
    ),
    "azure": _Provider("", "AZURE_OPENAI_ENDPOINT", ("AZURE_OPENAI_API_KEY", "AZURE_API_KEY"), "api-key"),
    "vertex": _Provider(
        "https://aiplatform.googleapis.com",
        "GOOGLE_VERTEX_BASE_URL",
        ("GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"),
    ),
    "bedrock": _Provider(
        "https://bedrock-runtime.us-east-1.amazonaws.com",
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        ("AWS_BEARER_TOKEN_BEDROCK",),
    ),
    "ollama": _Provider("http://127.0.0.1:11434", "OLLAMA_HOST", ("OLLAMA_API_KEY",)),
    "openrouter": _Provider("https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",)),
}
_HOSTS = {
    "openai": r"([\w-]+\.)?api\.openai\.com",
    "anthropic": r"api\.anthropic\.com",
    "google": r"generativelanguage\.googleapis\.com",
    "vertex": r"([\w-]+-)?aiplatform\.(\w+\.rep\.)?googleapis\.com",
    "bedrock": r"bedrock-runtime\.[\w-]+\.amazonaws\.com",
    "openrouter": r"openrouter\.ai",
}


def is_host_of(provider: str, host: str) -> bool:
    return provider in _HOSTS and re.fullmatch(_HOSTS[provider], host) is not None


def own_url(models: Models, provider: str) -> str:
    """What the scenario or your own environment gives in place of the official one, if anything."""
    upstream: Upstream = getattr(models, provider)
    own = expand(upstream.url, os.environ) or os.environ.get(PROVIDERS[provider].url_variable, "")
    return str(own).rstrip("/")


def key_variable(models: Models, provider: str) -> str:
    """The variable of your own environment that holds, or should hold, this provider's key."""
    upstream: Upstream = getattr(models, provider)
    usual = PROVIDERS[provider].key_variables
    return upstream.key or next((name for name in usual if os.environ.get(name)), usual[0])


def real_keys(models: Models) -> dict[str, str]:
    """The keys that the gateway holds in this mode, by the names of their variables."""
    names = [key_variable(models, provider) for provider in PROVIDERS] if models.is_live else []
    return {name: key for name in names if (key := os.environ.get(name, "").strip())}
