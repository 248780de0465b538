"""The variables through which model clients find a provider."""

from scrimmage.scenario.script import Models

DUMMY_KEY = "scrimmage-dummy-key"

_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY")


def client_variables(url: str) -> dict[str, str]:
    """Point the official clients at the gateway. `url` may end in /a/NAME."""
    return {
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{url}/v1"),
        **dict.fromkeys(
            ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE", "GOOGLE_GEMINI_BASE_URL"), url
        ),
        "GEMINI_API_BASE": f"{url}/v1beta",
        **dict.fromkeys(_KEYS, DUMMY_KEY),
        # These would go round the gateway, to their makers' hosts.
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "CREWAI_DISABLE_TELEMETRY": "true",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def real_keys(models: Models) -> dict[str, str]:
    """The keys that the gateway holds in this mode, by the names of their variables."""
    return {}
