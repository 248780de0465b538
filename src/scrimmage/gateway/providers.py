"""The variables through which model clients find a provider."""

from scrimmage.scenario.script import Models

DUMMY_KEY = "scrimmage-dummy-key"


def client_variables(url: str) -> dict[str, str]:
    """Point the official clients at the gateway. `url` may end in /a/NAME."""
    return {
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": DUMMY_KEY,
    }


def real_keys(models: Models) -> dict[str, str]:
    """The keys that the gateway holds in this mode, by the names of their variables."""
    return {}
