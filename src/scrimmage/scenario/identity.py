"""How a request shows whose it is."""

from scrimmage.history import TextMatcher


class Match(TextMatcher, frozen=True):
    """What an agent's requests have in common: text in the system prompt, and any of the further conditions."""

    system: TextMatcher | None = None
    """The conditions on the system prompt, set apart from the others."""
    user: TextMatcher | None = None
    """The conditions on the first user text, for a program with no system prompts."""
    model: TextMatcher | None = None
    tools: list[str] = []
    """Tools that the request must all offer."""
    header: dict[str, TextMatcher] = {}
    """HTTP headers by name, in any letter case."""
