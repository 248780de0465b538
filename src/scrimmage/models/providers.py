"""The variables through which model clients find a provider, and where the gateway finds the real one."""

import os
from typing import NamedTuple

from scrimmage.scenario.environment import expand
from scrimmage.scenario.models import Models, Upstream

DUMMY_KEY = "scrimmage-dummy-key"


class _Provider(NamedTuple):
    url: str
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    key_header: str


PROVIDERS = {
    "openai": _Provider(
        "https://api.openai.com/v1", ("OPENAI_BASE_URL", "OPENAI_API_BASE"), ("OPENAI_API_KEY",), "authorization"
    ),
    "anthropic": _Provider(
        "https://api.anthropic.com",
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"),
        ("ANTHROPIC_API_KEY",),
        "x-api-key",
    ),
    "google": _Provider(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL",),
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "x-goog-api-key",
    ),
}

_QUIET = {  # Left on, these go round the gateway to their makers' hosts.
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}


def client_variables(url: str) -> dict[str, str]:
    """Point the official clients, and the frameworks above them, at the gateway. `url` may end in /a/NAME."""
    variables = _QUIET | {"GEMINI_API_BASE": f"{url}/v1beta"}  # LiteLLM's, which includes the version.
    for name, provider in PROVIDERS.items():
        variables |= dict.fromkeys(provider.url_variables, f"{url}/v1" if name == "openai" else url)
        variables |= dict.fromkeys(provider.key_variables, DUMMY_KEY)
    return variables


def real_url(models: Models, provider: str) -> str:
    upstream: Upstream = getattr(models, provider)
    own = expand(upstream.url, os.environ) or os.environ.get(PROVIDERS[provider].url_variables[0])
    return str(own or PROVIDERS[provider].url).rstrip("/")


def key_variable(models: Models, provider: str) -> str:
    """The variable of your own environment that holds, or should hold, this provider's key."""
    upstream: Upstream = getattr(models, provider)
    usual = PROVIDERS[provider].key_variables
    return upstream.key or next((name for name in usual if os.environ.get(name)), usual[0])


def real_keys(models: Models) -> dict[str, str]:
    """The keys that the gateway holds in this mode, by the names of their variables."""
    names = [key_variable(models, provider) for provider in PROVIDERS] if models.mode in ("live", "record") else []
    return {name: key for name in names if (key := os.environ.get(name, "").strip())}
