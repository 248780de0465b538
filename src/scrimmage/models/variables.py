"""The variables through which model clients, and the frameworks above them, find the gateway."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

DUMMY_KEY = "scrimmage-dummy-key"
DUMMY_PROJECT = "scrimmage-dummy-project"
UNNAMED_MODEL = "unnamed"


class _Variables(NamedTuple):
    """A value may have the gateway's {url}, or its {address}, which is that without the scheme."""

    usual: dict[str, str]
    on_request: dict[str, str] = {}
    """Set only for a provider that the scenario lists, since they would mislead programs that do not use it."""


_MAKERS = {
    "openai": _Variables({"OPENAI_BASE_URL": "{url}/v1", "OPENAI_API_BASE": "{url}/v1", "OPENAI_API_KEY": DUMMY_KEY}),
    "anthropic": _Variables(
        {
            "ANTHROPIC_BASE_URL": "{url}",
            "ANTHROPIC_API_URL": "{url}",
            "ANTHROPIC_API_BASE": "{url}",
            "ANTHROPIC_API_KEY": DUMMY_KEY,
        }
    ),
    "google": _Variables(
        {
            "GOOGLE_GEMINI_BASE_URL": "{url}",
            "GEMINI_API_BASE": "{url}/v1beta",
            "GEMINI_API_KEY": DUMMY_KEY,
            "GOOGLE_API_KEY": DUMMY_KEY,
        }
    ),
}

# A cloud's credentials come from the place where its clients look last, so any of the team's own come first.
_HOSTS = {
    "azure": _Variables(
        {
            "AZURE_OPENAI_ENDPOINT": "{url}/azure",
            "AZURE_API_BASE": "{url}/azure",
            "AZURE_OPENAI_API_KEY": DUMMY_KEY,
            "OPENAI_API_VERSION": "2025-04-01-preview",
        },
        {"AZURE_API_KEY": DUMMY_KEY},
    ),
    "vertex": _Variables(
        {
            # With any other ending, Google's client may take it for a proxy's, and leave out the whole path.
            "GOOGLE_VERTEX_BASE_URL": "{url}/vertex.googleapis.com",
            "ANTHROPIC_VERTEX_BASE_URL": "{url}/vertex/v1",
            "VERTEXAI_API_BASE": f"{{url}}/vertex/models/{UNNAMED_MODEL}",  # LiteLLM adds only the method to it.
            "GCE_METADATA_HOST": "{address}/credentials/google",
            "GCE_METADATA_IP": "{address}/credentials/google",
            "ANTHROPIC_VERTEX_PROJECT_ID": DUMMY_PROJECT,
            "CLOUD_ML_REGION": "global",
        },
        {
            "GOOGLE_CLOUD_PROJECT": DUMMY_PROJECT,
            "GOOGLE_CLOUD_LOCATION": "global",
        },
    ),
    "bedrock": _Variables(
        {
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": "{url}/bedrock",
            "AWS_BEDROCK_RUNTIME_ENDPOINT": "{url}/bedrock",
            "ANTHROPIC_BEDROCK_BASE_URL": "{url}/bedrock",
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": "{url}/credentials/aws",
            "AWS_DEFAULT_REGION": "us-east-1",
        },
        {"AWS_BEARER_TOKEN_BEDROCK": DUMMY_KEY, "AWS_REGION": "us-east-1"},
    ),
    "ollama": _Variables(
        {"OLLAMA_HOST": "{url}/ollama", "OLLAMA_API_BASE": "{url}/ollama", "OLLAMA_BASE_URL": "{url}/ollama/v1"}
    ),
    "openrouter": _Variables(
        {"OPENROUTER_BASE_URL": "{url}/openrouter/api/v1", "OPENROUTER_API_BASE": "{url}/openrouter/api/v1"},
        {"OPENROUTER_API_KEY": DUMMY_KEY},
    ),
}
_ALL = _MAKERS | _HOSTS

_QUIET = {  # Left on, these go round the gateway to their makers' hosts.
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}

_FORCED = {*_QUIET, *(name for variables in _MAKERS.values() for name in variables.usual)}
"""These replace what `pass_env` passes, so that no real key of a maker reaches the team."""

_TURN_TO_VERTEX = ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE")
_AWS_REGION = ("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_CONFIG_FILE")
_SETTINGS = {
    "ANTHROPIC_VERTEX_PROJECT_ID": ("ANTHROPIC_VERTEX_PROJECT_ID",),
    "AWS_REGION": _AWS_REGION,
    "AWS_DEFAULT_REGION": _AWS_REGION,
    "CLOUD_ML_REGION": ("CLOUD_ML_REGION",),
    "GOOGLE_CLOUD_LOCATION": ("GOOGLE_CLOUD_LOCATION",),
    "GOOGLE_CLOUD_PROJECT": ("GOOGLE_CLOUD_PROJECT",),
    "OPENAI_API_TYPE": ("OPENAI_API_TYPE",),
    "OPENAI_API_VERSION": ("OPENAI_API_VERSION",),
}
"""What is neither an address nor a key, each with the variables by which a team may settle it for itself."""


def client_variables(url: str, listed: Collection[str] | None = None, without: Collection[str] = ()) -> dict[str, str]:
    """Those of the `listed` providers, or else the usual ones of all. `url` may end in /a/NAME."""
    address = url.removeprefix("http://")
    templates = _templates(None if listed is None else frozenset(listed), frozenset(without))
    return {name: value.format(url=url, address=address) for name, value in templates.items()}


@cache
def _templates(listed: frozenset[str] | None, without: frozenset[str]) -> dict[str, str]:
    templates = dict(_QUIET)
    for provider, variables in _ALL.items():
        if listed is None and provider not in without:
            templates |= variables.usual
        elif listed and provider in listed:
            templates |= variables.usual | variables.on_request
    if "AZURE_OPENAI_ENDPOINT" in templates and "OPENAI_API_KEY" in templates:
        templates["OPENAI_API_TYPE"] = "openai"  # Given both, `openai.chat` and the like refuse to choose.
    return templates


def beside_own(ours: Mapping[str, str], passed: Collection[str], named: Mapping[str, str]) -> dict[str, str]:
    """Those of `ours` that do not give way to what `pass_env` passed, or to what the team has `named` in any way."""
    kept = {name: value for name, value in ours.items() if name in _FORCED or name not in passed}
    for name, rivals in _SETTINGS.items():
        if any(rival in named for rival in rivals):
            kept.pop(name, None)
    turns_to_vertex = any(named.get(name, "").lower() in ("true", "1") for name in _TURN_TO_VERTEX)
    if turns_to_vertex and "GOOGLE_VERTEX_BASE_URL" in ours:  # Told so by a variable, the client reads Gemini's URL.
        kept["GOOGLE_GEMINI_BASE_URL"] = ours["GOOGLE_VERTEX_BASE_URL"].replace("/vertex.", "/gemini.")
    return kept


def variable_names() -> list[str]:
    return list(client_variables("", _ALL))


def readdressed(env: Mapping[str, str], agent_url: str) -> dict[str, str]:
    """The variables that send one agent's requests to its own URL. A host that the team has set stays as it is."""
    shared = client_variables(agent_url.rpartition("/a/")[0], _ALL)
    own = client_variables(agent_url, _ALL)
    return {name: own[name] for name in own if name in _FORCED or env.get(name) == shared[name]}
